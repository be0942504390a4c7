sinew_unity_test(hook_threads_test SOURCES lock_test.cpp signalling_test.cpp state_test.cpp
                 LIBRARIES sinew::hook)
sinew_test_without(fsgsbase hook_threads_test "HookedState.*")

add_executable(locking_allocator locking_allocator.cpp)
target_link_libraries(locking_allocator PRIVATE sinew::hook)
add_test(NAME Hook.AnAllocatorMayTakeAMutex COMMAND locking_allocator)
set_tests_properties(Hook.AnAllocatorMayTakeAMutex PROPERTIES TIMEOUT ${SINEW_TEST_TIMEOUT})

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  sinew_unity_test(hook_threads_time64_test SOURCES lock_test.cpp signalling_test.cpp
                   LIBRARIES sinew::hook)
  target_compile_definitions(hook_threads_time64_test_settings INTERFACE _TIME_BITS=64)
endif()
