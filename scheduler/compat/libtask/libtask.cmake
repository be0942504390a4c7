# sinew::libtask. Always static, since it holds main(). It shares the hook on close() with
# sinew::hook; a program that links both takes that object from whichever comes first.

sinew_library(libtask STATIC
  compat/hook/close.cpp
  compat/hook/next.cpp
  compat/libtask/channel.cpp
  compat/libtask/descriptor.cpp
  compat/libtask/fdreadn.cpp
  compat/libtask/format.cpp
  compat/libtask/lock.cpp
  compat/libtask/main.cpp
  compat/libtask/net.cpp
  compat/libtask/print.cpp
  compat/libtask/task.cpp
  compat/libtask/text.cpp)
target_include_directories(sinew_libtask SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
target_compile_options(sinew_libtask PRIVATE $<TARGET_PROPERTY:sinew_scheduler,COMPILE_OPTIONS>)
target_link_options(sinew_libtask INTERFACE -Wl,--undefined=sinew_hook_close)
target_include_directories(sinew_libtask PRIVATE compat)
target_link_libraries(sinew_libtask PUBLIC sinew::scheduler PRIVATE ${CMAKE_DL_LIBS})
