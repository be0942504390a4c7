// The *driver* resumes a chain of Async coroutines, and makes the waits that they request: see
// include/sinew/detail/async_promise.hpp.
//
// For a stackless task it returns instead of parking, and the task *pauses*: it gives its stack up,
// and is started again on any stack when it is next due to run.
#pragma once

#include <sinew/detail/async_promise.hpp>

#include "runtime/async/suspension.hpp"
#include "runtime/tls/tls_block.hpp"

namespace sinew::detail {

/// The rounds of the wait that a Suspension requests, for one operation or for any of several.
class RequestedWait {
 public:
  RequestedWait(Waiter& self, const Suspension& position) noexcept
      : self_(self), position_(position) {}

  /// Goes on after a wake-up, or else begins. Returns true if the waiter has to park, and false if
  /// the wait is over. The winner is then in Waiter::winner, or an error has been passed on.
  [[gnu::always_inline]] bool advance(bool was_woken) const noexcept {
    try {
      for (; !was_woken || !end_round(); was_woken = true) {
        if (begin_round()) return true;
      }
    } catch (...) {
      if (is_single()) operation().abandon();
      pass_error_on();
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_single() const noexcept { return position_.request == Request::wait; }
  [[nodiscard]] Operation& operation() const noexcept {
    return *static_cast<Operation*>(position_.subject);
  }
  [[nodiscard]] const std::span<Operation*>& operations() const noexcept {
    return *static_cast<std::span<Operation*>*>(position_.subject);
  }

  [[gnu::always_inline]] bool begin_round() const {
    return is_single() ? Waiting::begin(self_, operation()) : Waiting::begin(self_, operations());
  }
  [[gnu::always_inline]] bool end_round() const {
    if (is_single()) return self_.winner != nullptr || Waiting::try_again(self_, operation());
    Operation* const winner = Waiting::end(self_, operations());
    self_.winner = winner != nullptr ? winner : attempt_any_in_wait(self_, operations());
    return self_.winner != nullptr;
  }

  Waiter& self_;
  const Suspension& position_;
};

/// Resumes coroutines until the outermost has ended, and then returns true with `position` on that
/// one. Returns false when the waiter has to park or yield; call it again afterwards.
[[gnu::always_inline]] inline bool drive(Waiter& self, Suspension& position) noexcept {
  const auto is_wait = [&] { return position.request >= Request::wait; };
  if (is_wait() && RequestedWait(self, position).advance(/*was_woken=*/true)) return false;
  while (true) {
    FrameHeader& frame = *static_cast<FrameHeader*>(position.frame);
    frame.resume();
    const ThisThread& thread = this_thread();
    position.request = thread.request;
    position.subject = thread.request_subject;
    if (position.request == Request::finish) {
      if (frame.caller() == nullptr) return true;
      position.frame = frame.caller();
    } else if (position.request == Request::call) {
      static_cast<FrameHeader*>(position.subject)->set_caller(&frame);
      position.frame = position.subject;
    } else if (!is_wait() || RequestedWait(self, position).advance(/*was_woken=*/false)) {
      return false;
    }
  }
}

/// Parks or yields as a task with a stack does, once drive() has asked for that.
void suspend_on_stack(Waiter& self, const Suspension& position);

/// A task that pauses gives its TLS block up with its stack. It keeps both if it relies on that
/// block: under a Pin, as the owner of a lock, or for its signal mask.
[[gnu::always_inline]] inline bool must_keep_thread_state(const TaskRecord& task) noexcept {
  const TlsBlock* const block = this_thread().tls_block;
  return block != nullptr && (!task.movable || block->locks_held > 0 || block->signals.are_own());
}

/// A stackless child's copy of its scope's deadline, which cannot lie on a stack.
void begin_inherited_deadline(TaskRecord& task);
void end_inherited_deadline(TaskRecord& task) noexcept;

/// Ends that deadline however the task ends.
struct InheritedDeadlineEnder {
  [[gnu::always_inline]] ~InheritedDeadlineEnder() {
    if (task != nullptr && SINEW_RARELY(task->inherits_deadline)) end_inherited_deadline(*task);
  }
  TaskRecord* task;
};

/// Runs a stackless task from `position` on. Returns true when it has ended, or throws its error.
/// Returns false when it has to pause, and `position` then says where. Unless it is yielding, it is
/// enlisted by then, and so may already be in a run queue.
[[nodiscard, gnu::always_inline]] inline bool run_stackless(TaskRecord& task,
                                                            Suspension& position) {
  InheritedDeadlineEnder ender{&task};
  if (position.frame == nullptr) {
    if (SINEW_RARELY(task.inherits_deadline)) begin_inherited_deadline(task);
    position.frame = task.type->start_coroutine(task);
  }
  while (!drive(task, position)) {
    if (!SINEW_RARELY(must_keep_thread_state(task))) {
      ender.task = nullptr;
      return false;
    }
    suspend_on_stack(task, position);
  }
  task.type->finish_coroutine(task, position.frame);
  return true;
}

}  // namespace sinew::detail
