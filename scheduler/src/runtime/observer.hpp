// The observer interface: all that the runtime tells the layers above it, diagnostics/ and
// process/.
//
// The runtime includes none of their headers. It declares these functions, and they define them, so
// a call costs no more than any other. The model checks define their own.
//
// Unless a function says otherwise, call it with no Lock held.
#pragma once

#include <chrono>
#include <exception>
#include <sinew/task_listener.hpp>

#include "platform/futex.hpp"

namespace sinew::detail {

class Processor;
class SchedulerState;

/// Never made. The outermost frame of a task has a catch clause for it, which never matches but
/// lets diagnostics/escaped_exception.cpp see where an exception was thrown. Its destructor is
/// never defined, so that the compiler leaves its type_info to that file.
struct ThrowProbe {
  virtual ~ThrowProbe();
};

namespace observer {

// A task's life, for TaskListeners. Call these four only if is_listened_to().

[[gnu::cold]] void task_created(const TaskRecord& task) noexcept;
[[gnu::cold]] void task_resumed(const TaskRecord& task, std::size_t processor) noexcept;
/// For the task itself. It is about to wait, or else to yield.
[[gnu::cold]] void task_suspended(TaskRecord& task, bool to_wait) noexcept;
[[gnu::cold]] void task_ended(const TaskRecord& task) noexcept;

// Failures.

/// An error can reach no caller. `task` is null for the error of a Scope.
void error_unjoined(const TaskRecord* task, const std::exception_ptr& error) noexcept;
/// For a detached task, whose `error` has escaped it. Prints a dump and aborts.
[[noreturn]] void exception_escaped(TaskRecord& task, const std::exception_ptr& error) noexcept;
/// Prints the task's name, followed by `reason`, and aborts.
[[noreturn]] void task_cannot_go_on(const TaskRecord& task, const char* reason) noexcept;

// Schedulers and their threads.

/// A scheduler with threads of its own is running, and exit() has to stop it. May throw.
void scheduler_started(SchedulerState& scheduler);
void scheduler_stopped(SchedulerState& scheduler) noexcept;
void processor_created(const Processor& processor) noexcept;
/// The calling thread is about to run tasks, whose stacks may overflow.
void thread_runs_tasks() noexcept;
/// The calling thread is about to run code of this scheduler's tasks, which may call exit(). It is
/// a processor or belongs to the blocking pool. Cheap to repeat.
void thread_serves(SchedulerState& scheduler) noexcept;
/// The calling thread is the donor of a TLS block, on which a task may call exit().
void tls_block_made() noexcept;
/// On the monitor's thread, while any processor is busy.
void monitor_ticked(const SchedulerState& scheduler, TimePoint time) noexcept;

// Deadlocks.

/// Whether any scheduler belongs to a run(). No other can be found to be deadlocked.
[[nodiscard]] bool may_deadlock() noexcept;
/// Ends the process, with a dump, if it is deadlocked. Returns whether it could still become so
/// without any task running first, as when another thread ends.
bool look_for_deadlock() noexcept;

/// Sleeps with no deadline, but looks for a deadlock after a while, and then at growing intervals
/// for as long as one may come. `sleep_until(time)` returns whether it was woken.
template <class Sleep>
void sleep_watching_for_deadlock(Sleep sleep_until) noexcept {
  // Long enough that a server between two requests seldom wakes for it.
  Duration interval = std::chrono::milliseconds(100);
  for (bool looks = may_deadlock(); looks; looks = look_for_deadlock()) {
    if (sleep_until(later(steady_now(), interval))) return;
    interval = std::min<Duration>(4 * interval, std::chrono::hours(24));
  }
  sleep_until(TimePoint::max());
}

}  // namespace observer
}  // namespace sinew::detail
