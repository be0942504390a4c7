find_package(ConcurrentQueue REQUIRED)
find_package(LibBacktrace)
find_package(nlohmann_json CONFIG QUIET)

sinew_library(scheduler
  src/diagnostics/backtrace_formatter.cpp
  src/diagnostics/blocked_processors.cpp
  src/diagnostics/call_text.cpp
  src/diagnostics/crash.cpp
  src/diagnostics/deadlock.cpp
  src/diagnostics/debugger_layout.cpp
  src/diagnostics/dump.cpp
  src/diagnostics/error_report.cpp
  src/diagnostics/escaped_exception.cpp
  src/diagnostics/listeners.cpp
  src/diagnostics/names.cpp
  src/diagnostics/signal_backtrace.cpp
  src/diagnostics/stragglers.cpp
  src/diagnostics/symbols.cpp
  src/diagnostics/task_dump.cpp
  src/diagnostics/termination.cpp
  src/diagnostics/wait_graph.cpp
  src/io/address.cpp
  src/io/buffered_reader.cpp
  src/io/descriptor.cpp
  src/io/descriptor_wait.cpp
  src/io/file.cpp
  src/io/process.cpp
  src/io/readiness.cpp
  src/io/send_file.cpp
  src/io/server.cpp
  src/io/signal_set.cpp
  src/io/socket.cpp
  src/io/transfer.cpp
  src/platform/cpu_quota.cpp
  src/platform/fatal.cpp
  src/platform/lock.cpp
  src/platform/modules.cpp
  src/platform/thread.cpp
  src/platform/thread_activity.cpp
  src/platform/thread_pointer.cpp
  src/process/exit_watchdog.cpp
  src/process/scheduler.cpp
  src/process/scheduler_registry.cpp
  src/process/signals.cpp
  src/process/task_threads.cpp
  src/process/testing.cpp
  src/runtime/async/driver.cpp
  src/runtime/async/scope.cpp
  src/runtime/fork_join/region.cpp
  src/runtime/fork_join/thief.cpp
  src/runtime/processor/consolidation.cpp
  src/runtime/processor/guard_recycler.cpp
  src/runtime/processor/idle_loop.cpp
  src/runtime/processor/inbox.cpp
  src/runtime/processor/io_consolidation.cpp
  src/runtime/processor/migration.cpp
  src/runtime/processor/pacer.cpp
  src/runtime/processor/pinning.cpp
  src/runtime/processor/poller.cpp
  src/runtime/processor/processor.cpp
  src/runtime/processor/run_queue.cpp
  src/runtime/processor/scheduler_loop.cpp
  src/runtime/processor/stack_cache.cpp
  src/runtime/processor/switch.cpp
  src/runtime/processor/work_stealer.cpp
  src/runtime/reactor/descriptor_state.cpp
  src/runtime/reactor/descriptor_table.cpp
  src/runtime/reactor/reactor.cpp
  src/runtime/reclaim/large_rings.cpp
  src/runtime/reclaim/parked_stacks.cpp
  src/runtime/reclaim/reclaimer.cpp
  src/runtime/reclaim/sweep.cpp
  src/runtime/scheduler/balancer.cpp
  src/runtime/scheduler/blocking_pool.cpp
  src/runtime/scheduler/event_queue.cpp
  src/runtime/scheduler/host_driver.cpp
  src/runtime/scheduler/idle_processors.cpp
  src/runtime/scheduler/monitor.cpp
  src/runtime/scheduler/options.cpp
  src/runtime/scheduler/processor_registry.cpp
  src/runtime/scheduler/processor_set.cpp
  src/runtime/scheduler/state.cpp
  src/runtime/scheduler/thread_policy.cpp
  src/runtime/task/blocks.cpp
  src/runtime/task/chunks.cpp
  src/runtime/task/launch.cpp
  src/runtime/task/life.cpp
  src/runtime/task/scope.cpp
  src/runtime/timer/sleep.cpp
  src/runtime/timer/timer_queue.cpp
  src/runtime/tls/set_id_signal.cpp
  src/runtime/tls/task_signals.cpp
  src/runtime/tls/tls_block.cpp
  src/runtime/tls/tls_pool.cpp
  src/runtime/tls/tls_switch.cpp
  src/runtime/wait/cancel.cpp
  src/runtime/wait/deadline.cpp
  src/runtime/wait/error_filter.cpp
  src/runtime/wait/followers.cpp
  src/runtime/wait/priority_inheritance.cpp
  src/runtime/wait/select.cpp
  src/runtime/wait/thread_waiter.cpp
  src/runtime/wait/wait.cpp
  src/runtime/wait/wait_queue.cpp
  src/runtime/wait/waiter.cpp
  src/sync/condition_variable.cpp
  src/sync/event.cpp
  src/sync/mutex.cpp
  src/sync/semaphore.cpp
  src/sync/shared_mutex.cpp
  src/sync/slab.cpp
  src/sync/stop_token.cpp
  src/sync/timer.cpp
  src/sync/wait_group.cpp)
target_link_libraries(sinew_scheduler PUBLIC sinew::coro)
target_include_directories(sinew_scheduler SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
target_link_libraries(sinew_scheduler PRIVATE ${CMAKE_DL_LIBS})
if(LibBacktrace_FOUND)
  # By its path, since it lies among GCC's own headers, which another compiler must not see.
  set_source_files_properties(src/diagnostics/symbols.cpp PROPERTIES
    COMPILE_DEFINITIONS SINEW_BACKTRACE_HEADER="${LibBacktrace_HEADER}")
  target_link_libraries(sinew_scheduler PRIVATE ${LibBacktrace_LIBRARY})
endif()
# Each file of the fast paths is compiled by itself, so that what is inlined into them is what that
# file chooses. Under a sanitizer nothing is inlined anyway.
sinew_compile_by_folder(sinew_scheduler)
if(NOT SINEW_SANITIZE)
  set_source_files_properties(
    src/runtime/processor/switch.cpp src/runtime/task/launch.cpp src/runtime/task/life.cpp
    src/runtime/wait/wait.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
# Storing a list's two links as one vector delays the loads that follow.
target_compile_options(sinew_scheduler PRIVATE -fno-tree-slp-vectorize)
if(SINEW_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # TSan cannot follow ConcurrentQueue's fences, which src/platform/cross_thread_queue.hpp makes up for.
  target_compile_options(sinew_scheduler PRIVATE -Wno-tsan)
endif()

if(nlohmann_json_FOUND)
  sinew_library(trace src/diagnostics/trace.cpp)
  target_link_libraries(sinew_trace PUBLIC sinew::scheduler
                        PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()

# Always static, since it holds main().
sinew_library(main STATIC src/process/main.cpp)
target_link_libraries(sinew_main PUBLIC sinew::scheduler)

include(compat/asio/asio.cmake)
include(compat/hook/hook.cmake)
include(compat/libtask/libtask.cmake)
