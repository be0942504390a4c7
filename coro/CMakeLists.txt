find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

sinew_library(coro
  src/context/backtrace.cpp
  src/context/context.cpp
  src/context/jump.S
  src/context/sanitizers.cpp
  src/coroutine/coroutine.cpp
  src/stack/guard.cpp
  src/stack/slab.cpp
  src/stack/stack.cpp)
target_link_libraries(sinew_coro PUBLIC Boost::context Threads::Threads)

# The shim gives every file, whatever it includes first, an errno that survives a change of thread.
target_include_directories(sinew_coro SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/sinew/shim>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/sinew/shim>)

# A frame larger than the guard must touch the guard, not step over it.
target_compile_options(sinew_coro PUBLIC $<$<COMPILE_LANGUAGE:C,CXX>:-fstack-clash-protection>)
