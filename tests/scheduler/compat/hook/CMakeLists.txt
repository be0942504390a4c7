set(call_sources child_test.cpp kernel_test.cpp safety_test.cpp splice_test.cpp storm_test.cpp
                 transfer_test.cpp wait_test.cpp)
sinew_unity_test(hook_test SOURCES ${call_sources} pool_test.cpp LIBRARIES sinew::hook)

sinew_test_without(pidfd,pipe-nowait hook_test "Hooked*")

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  # A program with a 64-bit time_t calls other symbols of the C library.
  sinew_unity_test(hook_time64_test SOURCES ${call_sources} LIBRARIES sinew::hook)
  target_compile_definitions(hook_time64_test_settings INTERFACE _TIME_BITS=64)
endif()
