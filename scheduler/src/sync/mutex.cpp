// The contended paths of Mutex. Under `lock_`, while tasks wait, either the mutex has a holder or a
// waiter has been invited.
//
// Handing the mutex to a parked waiter would make every later lock() park too, in a convoy. So an
// unlock usually *invites* the first waiter: wakes it to compete for the mutex, which running tasks
// may take first. A waiter is handed the mutex instead if it has been overtaken so, if it outranks
// the unlocker or the invited waiter, or if its wait can be cancelled.
#include <sinew/cancel.hpp>
#include <sinew/mutex.hpp>
#include <sinew/task.hpp>

#include "runtime/wait/waiter.hpp"
#include "sync/adaptive_lock.hpp"

namespace sinew {

bool Mutex::Locking::attempt() {
  detail::Waiter& self = detail::current_waiter();
  Wakeups wakeups;
  const Locked locked(mutex_->lock_);
  if (mutex_->holder_ == &self) detail::misuse("a Mutex was locked by its own holder");
  if (std::exchange(invited_, false)) {
    mutex_->invitation_out_ = false;
    insists_ = overtaken_ = true;
  }
  if (mutex_->holder_ != nullptr) return false;
  mutex_->holder_ = &self;
  mutex_->update_inheritance(wakeups);
  return true;
}

bool Mutex::Locking::enlist() noexcept {
  Wakeups wakeups;
  const Locked locked(mutex_->lock_);
  if (mutex_->holder_ == nullptr) return false;
  mutex_->waiters_.push(*this, overtaken_);
  mutex_->update_inheritance(wakeups);
  return true;
}

void Mutex::Locking::withdraw() noexcept {
  Wakeups wakeups;
  const Locked locked(mutex_->lock_);
  if (!queued()) return;
  mutex_->waiters_.remove(*this);
  mutex_->update_inheritance(wakeups);
}

Awaited Mutex::Locking::awaited() const noexcept {
  return {.action = "to lock mutex",
          .object = mutex_,
          .holder = detail::read_unlocked(mutex_->holder_)};
}

void Mutex::remove_from_held(detail::Waiter& self) noexcept {
  (self.held == this ? self.held : previous_held_->next_held_) = next_held_;
  if (next_held_ != nullptr) next_held_->previous_held_ = previous_held_;
}

bool Mutex::may_be_unlocked_soon() noexcept {
  const Locked locked(lock_);
  if (!waiters_.empty() || invitation_out_) return false;
  return holder_ == nullptr ||
         holder_->context.registers.load(std::memory_order_relaxed) == nullptr;
}

void Mutex::wait_for_lock() {
  // Only looking, while it is held, leaves `lock_` free for the holder's unlock().
  const auto try_if_free = [this]() SINEW_UNCHECKED_LOCKING {
    return detail::read_unlocked(holder_) == nullptr && try_lock();
  };
  if (may_be_unlocked_soon() && detail::spin_for_lock(try_if_free)) return;
  const Shield shield;
  wait(Locking(*this, false));
}

void Mutex::unlock_for_waiters(detail::Waiter& self) {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (holder_ != &self) {
    detail::misuse(holder_ == nullptr ? "a Mutex that was not locked was unlocked"
                                      : "a Mutex was unlocked by someone who does not hold it");
  }
  remove_from_held(self);
  end_inheritance(wakeups);
  holder_ = nullptr;

  while (auto* const first = static_cast<Locking*>(waiters_.first())) {
    const bool hand_over = first->insists_ ||
                           first->priority() > self.priority.load(std::memory_order_relaxed) ||
                           (invitation_out_ && first->priority() > invited_priority_);
    if (!hand_over && invitation_out_) return;
    waiters_.remove(*first);
    if (hand_over && first->complete(wakeups)) {
      holder_ = &first->waiter();
      return update_inheritance(wakeups);
    }
    if (!hand_over && first->retry(wakeups)) {
      invitation_out_ = first->invited_ = true;
      invited_priority_ = first->priority();
      return;
    }
  }
}

void Mutex::inherit_as_caller() noexcept {
  Wakeups none;  // the caller is running, so there is nobody to wake
  update_inheritance(none);
}

void Mutex::update_inheritance(Wakeups& wakeups) noexcept {
  if (holder_ == nullptr || !needs_inheritance()) return end_inheritance(wakeups);
  const std::uint8_t priority = waiters_.first()->priority();
  if (is_inherited_ && inherited_.priority == priority) return;
  is_inherited_ = true;
  detail::inherit_priority(*holder_, inherited_, priority, wakeups);
}

void Mutex::end_inheritance(Wakeups& wakeups) noexcept {
  if (holder_ != nullptr && std::exchange(is_inherited_, false))
    detail::end_inheritance(*holder_, inherited_, wakeups);
}

int priority() { return detail::current_waiter().priority.load(std::memory_order_relaxed); }

void set_priority(int priority) {
  detail::Waiter& self = detail::current_waiter();
  Wakeups wakeups;
  detail::set_base_priority(self, detail::checked_priority(priority), wakeups);
  // Waiters that did not outrank the caller before may do so now.
  for (Mutex* mutex = self.held; mutex != nullptr; mutex = mutex->next_held_) {
    const Locked locked(mutex->lock_);
    mutex->update_inheritance(wakeups);
  }
}

}  // namespace sinew
