// One round of a wait.
//
//   1. Arm: under the waiter's lock, see that nothing is to be thrown, and set `waiting`.
//   2. Enlist each operation. From the first on, anyone may claim the waiter.
//   3. Park. A task that was claimed meanwhile is on a run queue already, and still parks: whoever
//      takes it from there waits until its registers are saved.
//   4. Withdraw every operation that did not win.
//
// A claim is made under the lock of the thing awaited, and withdrawing takes that lock. So no claim
// from one round can reach the next, and waits need no epochs.
#include <sinew/operation.hpp>

#include "processor/switch.hpp"
#include "wait/thread_waiter.hpp"
#include "wait/waiter.hpp"

namespace sinew {
namespace detail {
namespace {

[[gnu::noinline]] void arm_with_care(Waiter& self) {
  if (Processor* const processor = this_thread().processor) {
    if (!self.enrolled) processor->roster().add(static_cast<TaskRecord&>(self));
    processor->stop_rotating();  // a waker will need the task's link
  }
  while (true) {
    {
      const Locked locked(self.lock);
      if (!self.alert.load(std::memory_order_relaxed) || !has_alert_to_deliver(self)) {
        self.waiting = true;
        return;
      }
    }
    deliver_alert(self);
  }
}

[[gnu::always_inline]] inline void arm(Waiter& self, const Processor* processor) {
  if (processor != nullptr && self.enrolled && !processor->is_rotating()) [[likely]] {
    const Locked locked(self.lock);
    if (!self.alert.load(std::memory_order_relaxed)) [[likely]] {
      self.waiting = true;
      return;
    }
  }
  arm_with_care(self);
}

/// Ends the caller's own wait. Returns false if someone else has, who will wake it.
[[gnu::noinline]] bool disarm(Waiter& self) noexcept {
  const Locked locked(self.lock);
  if (!self.waiting) return false;
  self.waiting = false;
  self.winner = nullptr;
  return true;
}

[[gnu::always_inline]] inline void suspend(Waiter& self, ThisThread& thread) noexcept {
  if (thread.processor == nullptr) [[unlikely]] {
    return static_cast<ThreadWaiter&>(self).block();
  }
  thread.processor->leave<Processor::Leaving::to_wait>(thread, static_cast<TaskRecord&>(self));
}

[[gnu::always_inline]] inline void wake(Waiter& waiter, Processor::Place place) noexcept {
  if (!waiter.is_task) [[unlikely]] {
    return static_cast<ThreadWaiter&>(waiter).wake();
  }
  make_ready(static_cast<TaskRecord&>(waiter), place);
}

/// Wakes a ring of waiters, and puts the first at `place`.
[[gnu::always_inline]] inline void wake_ring(Waiter& last, Processor::Place place) noexcept {
  for (Waiter* waiter = last.next_woken;; place = Processor::Place::back) {
    Waiter* const next = waiter->next_woken;  // a woken waiter may be gone at once
    wake(*waiter, place);
    if (waiter == &last) return;
    waiter = next;
  }
}

}  // namespace

[[gnu::always_inline]] inline bool Waiting::enlist(Waiter& self, Operation& operation) noexcept {
  operation.waiter_ = &self;
  if (operation.enlist()) [[likely]] {
    return true;
  }
  operation.waiter_ = nullptr;
  return false;
}

[[gnu::noinline]] void Waiting::park(Waiter& self, Operation& operation) {
  ThisThread& thread = this_thread();
  arm(self, thread.processor);
  if (!enlist(self, operation) && disarm(self)) return;
  suspend(self, thread);
}

[[gnu::noinline]] void Waiting::park(Waiter& self, std::span<Operation*> operations) {
  ThisThread& thread = this_thread();
  arm(self, thread.processor);
  for (Operation* const operation : operations) {
    if (enlist(self, *operation)) continue;
    if (disarm(self)) return;
    break;
  }
  suspend(self, thread);
}

void Waiting::end_without_winner(Waiter& self, Operation& operation) {
  if (operation.waiter_ != nullptr) operation.withdraw();
  check_alert(self);
}

Operation* Waiting::end(Waiter& self, std::span<Operation*> operations) {
  for (Operation* const operation : operations) {
    if (operation->waiter_ == nullptr) break;  // enlisting stopped here
    if (operation != self.winner) operation->withdraw();
  }
  if (self.winner == nullptr) check_alert(self);
  return self.winner;
}

}  // namespace detail

void Wakeups::wake_all(detail::Waiter& last) noexcept {
  detail::wake_ring(last, detail::Processor::Place::back);
}

void Wakeups::wake_ahead() noexcept {
  if (last_ == nullptr) return;
  detail::wake_ring(*std::exchange(last_, nullptr), detail::Processor::Place::ahead);
}

}  // namespace sinew
