set(sources
  async_test.cpp
  balance_test.cpp
  cancel_test.cpp
  channel_test.cpp
  context_test.cpp
  event_test.cpp
  every_wait.cpp
  every_wait_test.cpp
  false_end_test.cpp
  hosted_test.cpp
  migration_test.cpp
  misuse_test.cpp
  once_test.cpp
  order_test.cpp
  parallel_test.cpp
  process_test.cpp
  processor_test.cpp
  race_test.cpp
  scope_test.cpp
  seed_test.cpp
  select_test.cpp
  shutdown_test.cpp
  sync_test.cpp
  task_kind_test.cpp
  task_test.cpp
  time_test.cpp)

sinew_unity_test(scheduler_test SOURCES ${sources})
if(SINEW_QUICK_TESTS)
  # It is about what the optimiser may keep across a switch.
  set_source_files_properties(migration_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
sinew_unity_test(allocation_test SOURCES allocation_test.cpp reclaim_test.cpp)
add_test(NAME Async.ForgettingToAwaitIsAWarning
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_warnings.py
          ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/scheduler/include
          -I${PROJECT_SOURCE_DIR}/coro/include)
set_tests_properties(Async.ForgettingToAwaitIsAWarning PROPERTIES
  TIMEOUT ${SINEW_TEST_TIMEOUT} LABELS scheduler_test)
add_subdirectory(io)
add_subdirectory(diagnostics)
add_subdirectory(faults)
add_subdirectory(tls)
add_subdirectory(mistakes)

# Builds a program that process_test.cpp runs, and defines NAME, in capitals, as its path.
function(child_program name source library)
  add_executable(${name} programs/${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE ${library})
  string(TOUPPER ${name} macro)
  target_compile_definitions(scheduler_test_settings INTERFACE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(scheduler_test ${name})
endfunction()

child_program(exits exits.cpp sinew::scheduler)
child_program(statuses statuses.cpp sinew::main)
child_program(statuses_with_options statuses.cpp sinew::main)
target_compile_definitions(statuses_with_options PRIVATE WITH_OPTIONS)

# Unbiased locks matter wherever threads meet, and guards wherever a stack changes hands.
sinew_test_without(membarrier,guard-markers scheduler_test
  "*/2:Lock.*:Parallel.Idle*:Race.*/8:Stuck.*:Task.*")
sinew_test_without(lasting-guards scheduler_test
  "Task.*:Migration.*:Race.*/8:Stop.*/2:Stuck.*:Hosted.*")

sinew_test_without(lasting-guards allocation_test "Reclaim.*")

add_subdirectory(compat/asio)
add_subdirectory(compat/hook)
add_subdirectory(compat/hook/threads)
add_subdirectory(compat/libtask)
