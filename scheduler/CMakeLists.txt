find_package(ConcurrentQueue REQUIRED)
find_package(LibUring)
find_package(LibBacktrace)
find_package(nlohmann_json CONFIG QUIET)

sinew_library(scheduler
  src/core/balancer.cpp
  src/core/core.cpp
  src/core/helpers.cpp
  src/core/host.cpp
  src/core/idlers.cpp
  src/core/monitor.cpp
  src/core/options.cpp
  src/core/processor_pool.cpp
  src/core/scheduler.cpp
  src/dump/blockage.cpp
  src/dump/call.cpp
  src/dump/crash.cpp
  src/dump/cycles.cpp
  src/dump/deadlock.cpp
  src/dump/death.cpp
  src/dump/directory.cpp
  src/dump/dump.cpp
  src/dump/escape.cpp
  src/dump/interruption.cpp
  src/dump/listeners.cpp
  src/dump/names.cpp
  src/dump/story.cpp
  src/dump/stragglers.cpp
  src/dump/survey.cpp
  src/dump/symbols.cpp
  src/event/event.cpp
  src/event/event_queue.cpp
  src/event/timer.cpp
  src/io/address.cpp
  src/io/buffered_reader.cpp
  src/io/descriptor.cpp
  src/io/descriptor_wait.cpp
  src/io/file.cpp
  src/io/process.cpp
  src/io/readiness.cpp
  src/io/signal_set.cpp
  src/io/socket.cpp
  src/io/transfer.cpp
  src/lock/lock.cpp
  src/os/cpu_quota.cpp
  src/os/thread.cpp
  src/os/thread_activity.cpp
  src/processor/home.cpp
  src/processor/idle.cpp
  src/processor/io.cpp
  src/processor/migration.cpp
  src/processor/pin.cpp
  src/processor/thief.cpp
  src/processor/truce.cpp
  src/processor/visits.cpp
  src/processor/yield.cpp
  src/program/exit_watchdog.cpp
  src/program/registry.cpp
  src/program/report.cpp
  src/program/signals.cpp
  src/program/task_threads.cpp
  src/program/testing.cpp
  src/reactor/reactor.cpp
  src/reactor/watch.cpp
  src/reactor/watch_table.cpp
  src/reclaim/large_rings.cpp
  src/reclaim/parked_stacks.cpp
  src/reclaim/reclaimer.cpp
  src/reclaim/sweep.cpp
  src/sync/condition_variable.cpp
  src/sync/mutex.cpp
  src/sync/semaphore.cpp
  src/sync/shared_mutex.cpp
  src/sync/slab.cpp
  src/task/blocks.cpp
  src/task/chunks.cpp
  src/task/launch.cpp
  src/task/life.cpp
  src/task/scope.cpp
  src/time/alarm_queue.cpp
  src/time/sleep.cpp
  src/wait/cancel.cpp
  src/wait/deadline.cpp
  src/wait/error_filter.cpp
  src/wait/loans.cpp
  src/wait/select.cpp
  src/wait/thread_waiter.cpp
  src/wait/wait.cpp
  src/wait/wait_queue.cpp
  src/wait/waiter.cpp)
target_link_libraries(sinew_scheduler PUBLIC sinew::coro)
target_include_directories(sinew_scheduler SYSTEM PRIVATE ${ConcurrentQueue_INCLUDE_DIR})
if(LibUring_FOUND)
  target_sources(sinew_scheduler PRIVATE src/reactor/uring.cpp)
  target_include_directories(sinew_scheduler SYSTEM PRIVATE ${LibUring_INCLUDE_DIR})
  target_link_libraries(sinew_scheduler PRIVATE ${LibUring_LIBRARY})
else()
  target_sources(sinew_scheduler PRIVATE src/reactor/no_uring.cpp)
endif()
target_link_libraries(sinew_scheduler PRIVATE ${CMAKE_DL_LIBS})
if(LibBacktrace_FOUND)
  # By its path, since it lies among GCC's own headers, which another compiler must not see.
  set_source_files_properties(src/dump/symbols.cpp PROPERTIES
    COMPILE_DEFINITIONS SINEW_BACKTRACE_HEADER="${LibBacktrace_HEADER}")
  target_link_libraries(sinew_scheduler PRIVATE ${LibBacktrace_LIBRARY})
endif()
# Otherwise file by file, so that what is inlined into the quick paths is what their files choose.
if(SINEW_SANITIZE)
  sinew_compile_by_folder(sinew_scheduler)
endif()
# Storing a list's two links as one vector delays the loads that follow.
target_compile_options(sinew_scheduler PRIVATE -fno-tree-slp-vectorize)
if(SINEW_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # TSan cannot follow ConcurrentQueue's fences, which src/os/cross_queue.hpp makes up for.
  target_compile_options(sinew_scheduler PRIVATE -Wno-tsan)
endif()

if(nlohmann_json_FOUND)
  sinew_library(trace src/trace/trace.cpp)
  target_link_libraries(sinew_trace PUBLIC sinew::scheduler
                        PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()

# Always static, since it holds main().
sinew_library(main STATIC src/program/main.cpp)
target_link_libraries(sinew_main PUBLIC sinew::scheduler)

include(src/hook/hook.cmake)
include(src/libtask/libtask.cmake)
