# sinew::libtask. Always static, since it holds main(). It shares the hook on close() with
# sinew::hook; a program that links both takes that object from whichever comes first.

sinew_library(libtask STATIC
  src/hook/close.cpp
  src/hook/next.cpp
  src/libtask/channel.cpp
  src/libtask/descriptor.cpp
  src/libtask/lock.cpp
  src/libtask/main.cpp
  src/libtask/net.cpp
  src/libtask/task.cpp
  src/libtask/text.cpp)
target_include_directories(sinew_libtask SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
target_compile_options(sinew_libtask PRIVATE $<TARGET_PROPERTY:sinew_scheduler,COMPILE_OPTIONS>)
target_link_options(sinew_libtask INTERFACE -Wl,--undefined=sinew_hook_close)

# A project that has only enabled C links with the C compiler, which leaves out the C++ library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
target_link_libraries(sinew_libtask PUBLIC sinew::scheduler PRIVATE ${CMAKE_DL_LIBS}
                      INTERFACE "$<$<LINK_LANGUAGE:C>:${cxx_runtime}>")
set_target_properties(sinew_libtask PROPERTIES SINEW_CXX_RUNTIME "${cxx_runtime}")
