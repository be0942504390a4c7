sinew_test(scheduler_test
  SOURCES
    cancel_test.cpp
    channel_test.cpp
    event_test.cpp
    every_wait_test.cpp
    hosted_test.cpp
    migration_test.cpp
    misuse_test.cpp
    order_test.cpp
    process_test.cpp
    processor_test.cpp
    race_test.cpp
    scope_test.cpp
    seed_test.cpp
    select_test.cpp
    shutdown_test.cpp
    sync_test.cpp
    task_test.cpp
    time_test.cpp)
sinew_test(allocation_test SOURCES allocation_test.cpp)

# Builds a program that process_test.cpp runs, and gives it the path as NAME in capitals.
function(child_program name source library)
  add_executable(${name} programs/${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE ${library})
  string(TOUPPER ${name} macro)
  target_compile_definitions(scheduler_test PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(scheduler_test ${name})
endfunction()

child_program(exits exits.cpp sinew::scheduler)
child_program(statuses statuses.cpp sinew::main)
child_program(statuses_with_options statuses.cpp sinew::main)
target_compile_definitions(statuses_with_options PRIVATE WITH_OPTIONS)

sinew_test_without(membarrier,guard-markers scheduler_test "*/2:*/8:Stuck.*:Task.*-Idle.*:Exit.*")
sinew_test_without(lasting-guards scheduler_test "Task.*:Migration.*:Stop.*:Stuck.*:Hosted.*:Event.*")
