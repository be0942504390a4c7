// One round of a wait.
//
//   1. Arm: under the waiter's lock, see that nothing is to be thrown, and set `waiting`.
//   2. Enlist each operation. From the first on, anyone may claim the waiter.
//   3. Park. A task that was claimed meanwhile is on a run queue already, and still parks: whoever
//      takes it from there waits until its registers are saved.
//   4. Withdraw every operation that did not win.
//
// A claim is made under the lock of the thing awaited, and withdrawing takes that lock. So no claim
// from one round can reach the next, and rounds need no sequence numbers.
#include <sinew/operation.hpp>

#include "runtime/processor/switch.hpp"
#include "runtime/wait/thread_waiter.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew {
namespace detail {
namespace {

[[gnu::always_inline]] inline void wake(Waiter& waiter, Place place) noexcept {
  if (!waiter.is_task) [[unlikely]] {
    return static_cast<ThreadWaiter&>(waiter).wake();
  }
  auto& task = static_cast<TaskRecord&>(waiter);
  if (SINEW_RARELY(task.probing.load(std::memory_order_relaxed))) {
    return task.probing.store(false, std::memory_order_release);
  }
  make_ready(task, place);
}

/// Wakes a circular list of waiters. The first goes to `place` in its run queue, and the rest to
/// the back.
[[gnu::noinline]] void wake_each(Waiter& last, Place place) noexcept {
  for (Waiter* waiter = last.next_woken();; place = Place::back) {
    Waiter* const next = waiter->next_woken();  // a woken waiter may be gone at once
    wake(*waiter, place);
    if (waiter == &last) return;
    waiter = next;
  }
}

/// wake_each(), with a fast path for one task of the caller's own scheduler. Without that the
/// `pingpong` benchmark is 15% slower.
template <Place Where>
[[gnu::always_inline]] inline void wake_ring(Waiter& last) noexcept {
  Processor* const processor = sinew_this_thread.processor;
  if (SINEW_RARELY(last.next_woken() != &last) || SINEW_RARELY(!last.movable) ||
      SINEW_RARELY(processor == nullptr) || SINEW_RARELY(sinew_this_thread.waiter == nullptr) ||
      SINEW_RARELY(static_cast<TaskRecord&>(last).scheduler != &processor->scheduler) ||
      !processor->queue.try_lock_quickly()) {
    return wake_each(last, Where);
  }
  const bool is_surplus = push_ready(*processor, static_cast<TaskRecord&>(last), Where);
  processor->queue.lock.leave_biased();
  if (is_surplus) processor->scheduler.idle.offer_work();
}

}  // namespace

void Waiting::arm_slowly(Waiter& self) {
  // Until the switch, or disarm(). A hook that parked the task meanwhile would begin a second wait.
  const bool is_hooked = hooks_are_linked && self.is_task;
  if (is_hooked) this_thread().must_not_park = true;
  if (!self.registered) {
    auto& task = static_cast<TaskRecord&>(self);
    // A task that is in a registry but not marked so is an event dispatcher, whose callback is
    // about to wait for the first time: see EventQueue::dispatch().
    task.registry == kNoProcessor ? this_processor()->tasks.add(task)
                                  : task.scheduler->events.detach(task);
  }
  if (self.is_task) this_processor()->queue.prepare_to_wait();
  while (true) {
    {
      const Locked locked(self.lock);
      if (!self.alert.load(std::memory_order_relaxed) || !has_alert_to_deliver(self)) {
        self.waiting = true;
        return;
      }
    }
    this_thread().must_not_park = false;
    deliver_alert(self);
    this_thread().must_not_park = is_hooked;
  }
}

bool Waiting::disarm(Waiter& self) noexcept {
  const Locked locked(self.lock);
  if (!self.waiting) return false;
  self.waiting = false;
  self.winner = nullptr;
  this_thread().must_not_park = false;
  return true;
}

[[gnu::noinline]] void Waiting::suspend(Waiter& self) noexcept {
  Processor* const processor = sinew_this_thread.processor;
  if (processor == nullptr) [[unlikely]] {
    return static_cast<ThreadWaiter&>(self).block();
  }
  switch_away_to_wait(*processor, static_cast<TaskRecord&>(self));
}

[[gnu::always_inline]] inline bool Waiting::enlist_all(Waiter& self,
                                                       std::span<Operation*> operations) noexcept {
  for (Operation* const operation : operations) {
    if (!enlist(self, *operation)) return false;
  }
  return true;
}

bool Waiting::begin(Waiter& self, const std::span<Operation*>& operations) {
  // Until a rotation has ended, the link that is to hold the cases is in use.
  if (this_thread().must_prepare_wait && self.is_task) this_processor()->queue.prepare_to_wait();
  self.winner = nullptr;
  self.set_cases(operations);
  arm(self);
  return enlist_all(self, operations) || !disarm(self);
}

void Waiting::park_on_all(Waiter& self, const std::span<Operation*>& operations) {
  if (begin(self, operations)) suspend(self);
}

Operation* Waiting::probe(Waiter& self, const std::span<Operation*>& operations,
                          bool& none_was_ready) noexcept {
  TaskRecord* const task = as_task(&self);
  if (task != nullptr) this_processor()->queue.prepare_to_wait();
  const NoParking no_parking;
  const bool was_movable = self.movable;
  {
    const Locked locked(self.lock);
    self.winner = nullptr;
    self.set_cases(operations);
    self.waiting = true;
    self.movable = false;  // keeps wakers off their fast path, which would queue the task
    if (task != nullptr) task->probing.store(true, std::memory_order_relaxed);
  }
  none_was_ready = enlist_all(self, operations);
  if (!disarm(self)) {
    // Whoever claimed the waiter is about to wake it. A task spins for that instead of parking,
    // because its caller expects no switch.
    none_was_ready = false;
    if (task == nullptr) suspend(self);
    for (Backoff backoff; task != nullptr && task->probing;) backoff.pause();
  }
  if (task != nullptr) task->probing.store(false, std::memory_order_relaxed);
  self.movable = was_movable;
  withdraw_losers(self, operations);
  return self.winner;
}

bool Waiting::withdraw_and_check(Waiter& self, Operation& operation) {
  if (const NoParking no_parking; operation.waiter_ != nullptr) operation.withdraw();
  return self.alert.load(std::memory_order_relaxed) && must_throw_cancelled(self);
}

bool Waiting::try_again(Waiter& self, Operation& operation) {
  return withdraw_and_check(self, operation) ? throw_cancelled<bool>()
                                             : attempt_in_wait(self, operation);
}

void Waiting::persist(Waiter& self, Operation& operation) {
  while (self.winner == nullptr) {
    if (withdraw_and_check(self, operation)) return throw_cancelled();
    if (attempt_in_wait(self, operation)) return;
    park(self, operation);
  }
}

[[gnu::always_inline]] inline void Waiting::withdraw_losers(
    const Waiter& self, std::span<Operation*> operations) noexcept {
  const NoParking no_parking;
  for (Operation* const operation : operations) {
    if (operation->waiter_ == nullptr) break;  // enlisting stopped here
    if (operation != self.winner) operation->withdraw();
  }
}

Operation* Waiting::end(Waiter& self, std::span<Operation*> operations) {
  withdraw_losers(self, operations);
  if (self.winner == nullptr && self.alert.load(std::memory_order_relaxed) &&
      must_throw_cancelled(self)) {
    return throw_cancelled<Operation*>();
  }
  return self.winner;
}

}  // namespace detail

[[gnu::noinline]] void Wakeups::wake_all(detail::Waiter& last) noexcept {
  detail::wake_ring<detail::Place::back>(last);
}

[[gnu::noinline]] void Wakeups::wake_all_ahead(detail::Waiter& last) noexcept {
  detail::wake_ring<detail::Place::ahead>(last);
}

[[gnu::noinline]] void Wakeups::wake_all_ahead_or_elsewhere(detail::Waiter& last) noexcept {
  detail::wake_ring<detail::Place::ahead_or_elsewhere>(last);
}

}  // namespace sinew
