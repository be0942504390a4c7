add_executable(stack_faults stack_faults.cpp)
target_link_libraries(stack_faults PRIVATE sinew::scheduler)

sinew_test(coro_test SOURCES coroutine_test.cpp stack_test.cpp LIBRARIES sinew::coro)
target_compile_definitions(coro_test PRIVATE STACK_FAULTS="$<TARGET_FILE:stack_faults>")
add_dependencies(coro_test stack_faults)

# The Guard suite forces each fallback by itself.
sinew_test_without(guard-markers coro_test "-Guard.*")
sinew_test_without(lasting-guards coro_test "-Guard.*")
