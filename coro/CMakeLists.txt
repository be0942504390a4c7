find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

sinew_library(coro
  src/context/backtrace.cpp
  src/context/context.cpp
  src/context/jump.S
  src/context/sanitizers.cpp
  src/context/shadow_stack.cpp
  src/context/thread_local.cpp
  src/context/valgrind.cpp
  src/coroutine/coroutine.cpp
  src/stack/arena.cpp
  src/stack/guard.cpp
  src/stack/stack.cpp)
target_link_libraries(sinew_coro PUBLIC Boost::context Threads::Threads)

# Its requests are macros, so the library that is built needs nothing of Valgrind's.
find_path(Valgrind_INCLUDE_DIR valgrind/memcheck.h)
if(Valgrind_INCLUDE_DIR)
  set_source_files_properties(src/context/valgrind.cpp PROPERTIES
    COMPILE_DEFINITIONS SINEW_HAS_VALGRIND COMPILE_OPTIONS -idirafter${Valgrind_INCLUDE_DIR})
endif()

# ARMv5 has no atomic instructions: libatomic has the kernel do their work.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <atomic>
  int main() { static std::atomic<long long> count; return count++ != count.load(); }"
  SINEW_HAS_INLINE_ATOMICS)
if(NOT SINEW_HAS_INLINE_ATOMICS)
  target_link_libraries(sinew_coro PUBLIC atomic)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES ^arm AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  # There a backtrace would end at the first function that is in C or cannot throw.
  target_compile_options(sinew_coro PUBLIC $<$<COMPILE_LANGUAGE:C,CXX>:-funwind-tables>)
endif()

# The shim gives every file, whatever it includes first, an errno that survives a change of thread.
target_include_directories(sinew_coro SYSTEM PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/sinew/shim>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/sinew/shim>)

# A frame larger than the guard must touch the guard, not step over it.
target_compile_options(sinew_coro PUBLIC $<$<COMPILE_LANGUAGE:C,CXX>:-fstack-clash-protection>)
