# sinew::libtask. Always static, since it holds main(). It shares the hook on close() with
# sinew::hook; a program that links both takes that object from whichever comes first.

sinew_library(libtask STATIC
  src/hook/close.cpp
  src/hook/next.cpp
  src/libtask/channel.cpp
  src/libtask/descriptor.cpp
  src/libtask/fdreadn.cpp
  src/libtask/format.cpp
  src/libtask/lock.cpp
  src/libtask/main.cpp
  src/libtask/net.cpp
  src/libtask/print.cpp
  src/libtask/task.cpp
  src/libtask/text.cpp)
target_include_directories(sinew_libtask SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
target_compile_options(sinew_libtask PRIVATE $<TARGET_PROPERTY:sinew_scheduler,COMPILE_OPTIONS>)
target_link_options(sinew_libtask INTERFACE -Wl,--undefined=sinew_hook_close)
target_link_libraries(sinew_libtask PUBLIC sinew::scheduler PRIVATE ${CMAKE_DL_LIBS})
