// A task ends in this order, on its own stack:
//
//   1. Its callable and its task-local values are destroyed.
//   2. Its scope is told of its error, so that the owner gets it from the scope first, and once.
//   3. Its outcome is published and its joiners are woken.
//   4. If no handle is left, its result is destroyed.
//   5. It leaves its scope, whose owner may then go on.
//   6. Its processor takes the stack and puts the record on the gcQueue.
#include "runtime/task/life.hpp"

#include <sinew/cancel.hpp>
#include <sinew/promise.hpp>
#include <sinew/task.hpp>

#include "platform/fatal.hpp"
#include "runtime/async/driver.hpp"
#include "runtime/fork_join/thief.hpp"
#include "runtime/processor/switch.hpp"
#include "runtime/task/scope_access.hpp"
#include "runtime/wait/deadline.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

[[gnu::always_inline]] inline void destroy_callable(TaskRecord& task) noexcept {
  if (task.type->destroy_callable == nullptr) return;
  const Shield shield;
  task.type->destroy_callable(task);
}

void destroy_result(TaskRecord& task) noexcept {
  if (task.type->destroy_result == nullptr) return;
  const Shield shield;
  task.type->destroy_result(task);
}

void destroy_outcome(JoinableRecord& task) noexcept {
  const TaskOutcome outcome = task.outcome.load(std::memory_order_relaxed);
  if (outcome == TaskOutcome::returned) {
    destroy_result(task);
  } else if (outcome == TaskOutcome::threw) {
    if (!task.observed) observer::error_unjoined(&task, task.error);
    task.error = nullptr;
  }
}

/// Decides the outcome from the exception being handled. Some exceptions are only consequences of
/// the task's own cancellation, and are no failure. Stores any other in `error`.
[[gnu::noinline]] TaskOutcome classify(TaskRecord& task, std::exception_ptr& error) noexcept {
  // An exception that follows a timeout is taken for that timeout. After other cancellations, code
  // that has caught Cancelled and then throws has most likely failed in its clean-up, which must be
  // reported.
  const bool timed_out = task.interrupted && task.cancellation == CancelReason::deadline;
  if ((timed_out || task.call_failed) && may_follow_from_cancellation())
    return TaskOutcome::cancelled;
  error = std::current_exception();
  bool is_consequence = false;
  try {
    throw;
  } catch (const Cancelled&) {
    error = for_other_tasks(error);
  } catch (const Stopped&) {
    is_consequence = task.scheduler->task_counter.closed();
  } catch (const TaskCancelled&) {
    is_consequence = task.is_cancelled() ||
                     (task.scope() != nullptr && ScopeAccess::is_cancelled(*task.scope()));
  } catch (...) {  // NOLINT(bugprone-empty-catch): all others are errors
  }
  if (is_consequence) {
    error = nullptr;
    cancel_if_stopping(task);
    return TaskOutcome::cancelled;
  }
  if (!task.joinable && task.scope() == nullptr) observer::exception_escaped(task, error);
  return TaskOutcome::threw;
}

/// Calls the child of a scope that has a deadline, whose expiry counts as the task's cancellation.
[[gnu::noinline]] bool call_with_deadline(TaskRecord& task, SharedDeadline& shared) {
  if (shared.lifted.load(std::memory_order_relaxed)) return task.type->call(task);
  struct Conversion {
    ~Conversion() { take_expiry_for_cancellation(task, deadline); }
    TaskRecord& task;
    Deadline deadline;
  };
  const Conversion conversion{task, Deadline(shared)};
  return task.type->call(task);
}

/// Steps 3 and 4.
void publish(JoinableRecord& task, TaskOutcome outcome, std::exception_ptr& error) noexcept {
  if (SINEW_RARELY(outcome == TaskOutcome::threw)) {
    task.error = std::exchange(error, nullptr);
    task.observed = task.scope() != nullptr;
  }
  if (task.cut_short && outcome == TaskOutcome::returned) {
    destroy_result(task);
    outcome = TaskOutcome::cancelled;
  }
  Wakeups wakeups;
  bool has_handles = false;
  {
    const Locked locked(task.lock);
    // Pairs with the loads in Task, and publishes the result.
    task.outcome.store(outcome, std::memory_order_release);
    task.joiners.complete_all(wakeups);
    has_handles = task.handles > 0;
  }
  wakeups.wake_ahead();
  if (!has_handles) destroy_outcome(task);
}

/// Steps 1 to 4. `error` is set if the task threw, and is null afterwards.
[[gnu::always_inline]] inline void conclude(TaskRecord& task, TaskOutcome outcome,
                                            std::exception_ptr& error) noexcept {
  destroy_callable(task);
  if (SINEW_RARELY(outcome != TaskOutcome::returned || task.interrupted || task.cut_short) &&
      task.scope() != nullptr) {
    ScopeAccess::note_early_end(*task.scope(), task, outcome, error);
  }
  if (task.locals != nullptr) destroy_locals(task);
  if (task.held != nullptr) observer::task_cannot_go_on(task, "ended while holding a sinew::Mutex");
  if (is_listened_to()) observer::task_ended(task);
  if (task.joinable) {
    if (outcome != TaskOutcome::returned && task.id == task.scheduler->lifetime.leader)
      task.scheduler->begin_stop();
    publish(static_cast<JoinableRecord&>(task), outcome, error);
    if (task.locals != nullptr) destroy_locals(task);  // made by the result's destructor
  } else {
    task.outcome.store(outcome, std::memory_order_relaxed);  // for dumps
    if (SINEW_RARELY(outcome == TaskOutcome::threw)) {
      if (task.scope() == nullptr) observer::error_unjoined(&task, error);
      error = nullptr;
    }
  }
  if (task.registered) task.scheduler->processors[task.registry].tasks.remove(task);
}

/// For a task that has ended by throwing Cancelled, which is an error unless it was cancelled.
[[gnu::noinline]] TaskOutcome after_cancelled(const TaskRecord& task) {
  if (!task.is_cancelled()) throw Cancelled{};
  return TaskOutcome::cancelled;
}

/// Runs the task's callable, or a stackless task's next stretch. Gives `pending` if it has to
/// pause.
[[gnu::always_inline]] inline TaskOutcome run(TaskRecord& task, Suspension& position) {
  bool has_returned = false;
  if (!SINEW_RARELY(task.stackless || task.inherits_deadline)) {
    has_returned = task.type->call(task);
  } else if (task.stackless) {
    // Field by field, as they were just stored: a wider load would have to wait for those stores.
    const volatile Suspension& start = this_processor()->stacks.starting_position;
    position = {.frame = start.frame, .subject = start.subject, .request = start.request};
    return run_stackless(task, position) ? TaskOutcome::returned : TaskOutcome::pending;
  } else {
    has_returned = call_with_deadline(task, ScopeAccess::deadline(*task.scope()));
  }
  return SINEW_RARELY(!has_returned) ? after_cancelled(task) : TaskOutcome::returned;
}

}  // namespace

// Hot, since GCC would take a function that never returns for one that runs once, and keep it
// small.
[[gnu::hot]] void run_tasks(coro::Transfer transfer) noexcept {
  coro::enter(transfer);
  std::exception_ptr error;
  Suspension position;
  for (auto* task = static_cast<TaskRecord*>(this_waiter());;) {
    TaskOutcome outcome = TaskOutcome::returned;
    this_processor()->thread.float_mode.restore();
    const bool has_own_tls = is_careful(*this_processor()) && enter_own_tls(*task);
    try {
      outcome = run(*task, position);
    } catch (const Cancelled&) {
      outcome = task->is_cancelled() ? TaskOutcome::cancelled : classify(*task, error);
    } catch (const ThrowProbe&) {
      // This clause never matches. If it fell through, GCC would treat all that follows as cold
      // code.
      __builtin_unreachable();
    } catch (...) {
      outcome = classify(*task, error);
    }
    if (SINEW_RARELY(this_processor() == nullptr)) {
      fatal("a task ended or paused in the child of a fork(), which must exec or exit instead");
    }
    if (outcome == TaskOutcome::pending) {
      if (SINEW_RARELY(has_own_tls)) leave_own_tls(*task);
      task = &switch_after_pause(*this_processor(), *task, position);
      continue;
    }
    conclude(*task, outcome, error);
    if (Scope* const scope = task->scope()) {
      Processor* const processor = has_own_tls ? nullptr : this_processor();
      if (const Successor next = ScopeAccess::leave(*scope, *task, processor);
          next.task != nullptr) {
        task = &hand_over_after_exit(*processor, *task, next);
        continue;
      }
    }
    if (SINEW_RARELY(has_own_tls)) {
      leave_own_tls(*task);
      if (task->lacks_tls_block) this_processor()->pinning.unpin(*task);
    }
    task = &switch_after_exit(*this_processor(), *task);
  }
}

void fail_unstarted(TaskRecord& task) noexcept {
  std::exception_ptr error = std::current_exception();
  // A thief passes the error on to its parallel call, if that still needs it.
  conclude(task, Thief::is_on_standby(task) ? TaskOutcome::cancelled : TaskOutcome::threw, error);
  if (task.scope() != nullptr) ScopeAccess::leave(*task.scope(), task);
}

void discard(TaskRecord& task) noexcept {
  destroy_callable(task);
  if (task.locals != nullptr) destroy_locals(task);
  if (task.scope() != nullptr) ScopeAccess::leave(*task.scope(), task);
  free_block(&task, task.size_class);
}

void add_handle(JoinableRecord& task) noexcept {
  const Locked locked(task.lock);
  ++task.handles;
}

void drop_handle(JoinableRecord& task) noexcept {
  {
    const Locked locked(task.lock);
    if (--task.handles > 0) return;
    if (task.outcome.load(std::memory_order_relaxed) == TaskOutcome::pending) {
      --task.references;  // not the last: the scheduler has one
      return;
    }
  }
  destroy_outcome(task);
  release(task);
}

bool has_one_handle(JoinableRecord& task) noexcept {
  const Locked locked(task.lock);
  return task.handles == 1;
}

void cancel_task(TaskRecord& task) noexcept {
  Wakeups wakeups;
  cancel(task, CancelReason::requested, wakeups);
}

void rethrow_if_failed(JoinableRecord& task) {
  Waiter& self = current_waiter();
  if (task.outcome == TaskOutcome::threw) {
    task.observed = true;
    note_independent_error(self);
    std::rethrow_exception(task.error);
  }
  cancel_if_stopping(self);
  check_alert(self);
  if (task.cancellation == CancelReason::deadline) throw TaskCancelled();
}

void throw_for_missing_result(JoinableRecord& task) {
  rethrow_if_failed(task);
  throw TaskCancelled();
}

AwaitingEnd::AwaitingEnd(JoinableRecord& task)
    : QueuedOperation(task.lock, task.joiners), task_(&task) {
  if (this_waiter() == &task) misuse("a task cannot join itself");
}

bool AwaitingEnd::enlist() noexcept {
  if (!enlist_unless([this] { return attempt(); })) return false;
  run_ahead_if_unstarted(*task_);
  return true;
}

}  // namespace sinew::detail

namespace sinew {
namespace {

const detail::TaskRecord* task_of_caller() noexcept {
  const detail::TaskRecord* const task = detail::as_task(detail::this_waiter());
  return task != nullptr ? task : detail::BlockingPool::client();
}

}  // namespace

std::uint64_t current_task_id() noexcept {
  const detail::TaskRecord* const task = task_of_caller();
  return task != nullptr ? task->id : 0;
}

std::string_view current_task_name() noexcept {
  const detail::TaskRecord* const task = task_of_caller();
  return task != nullptr ? task->name() : "";
}

}  // namespace sinew
