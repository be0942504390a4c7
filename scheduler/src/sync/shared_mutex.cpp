// SharedMutex. Under `lock_`, the first waiter never has room to enter: whoever makes room admits
// it at once.
#include <sinew/cancel.hpp>
#include <sinew/shared_mutex.hpp>

#include "runtime/wait/waiter.hpp"
#include "sync/adaptive_lock.hpp"

namespace sinew {

bool SharedMutex::has_room(bool exclusive) const noexcept {
  return writer_ == nullptr && (!exclusive || readers_ == 0);
}

bool SharedMutex::may_enter(bool exclusive, const detail::Waiter& waiter) const noexcept {
  return has_room(exclusive) &&
         (waiters_.empty() ||
          waiters_.first()->priority() < waiter.priority.load(std::memory_order_relaxed));
}

void SharedMutex::enter(bool exclusive, detail::Waiter& waiter) noexcept {
  if (exclusive) {
    writer_ = &waiter;
  } else {
    ++readers_;
  }
}

void SharedMutex::admit_waiters(Wakeups& wakeups) noexcept {
  while (auto* const first = static_cast<Locking*>(waiters_.first())) {
    if (!has_room(first->exclusive_)) return;
    waiters_.remove(*first);
    if (first->complete(wakeups)) enter(first->exclusive_, first->waiter());
  }
}

bool SharedMutex::Locking::attempt() {
  detail::Waiter& self = detail::current_waiter();
  const Locked locked(mutex_->lock_);
  if (mutex_->writer_ == &self) detail::misuse("a SharedMutex was locked by its own holder");
  return mutex_->try_enter(exclusive_, self);
}

bool SharedMutex::Locking::enlist() noexcept {
  return enlist_unless(
      [this]() SINEW_REQUIRES(mutex_->lock_) { return mutex_->may_enter(exclusive_, waiter()); });
}

Awaited SharedMutex::Locking::awaited() const noexcept {
  return {.action = exclusive_ ? "to lock shared mutex" : "to share shared mutex",
          .object = mutex_,
          .holder = detail::read_unlocked(mutex_->writer_)};
}

void SharedMutex::Locking::withdraw() noexcept {
  Wakeups wakeups;
  const Locked locked(mutex_->lock_);
  if (!queued()) return;
  mutex_->waiters_.remove(*this);
  mutex_->admit_waiters(wakeups);  // readers may have been held back only by this writer
}

bool SharedMutex::try_enter(bool exclusive, detail::Waiter& waiter) noexcept {
  if (!may_enter(exclusive, waiter)) return false;
  enter(exclusive, waiter);
  entered_on_ = detail::this_processor();
  return true;
}

bool SharedMutex::try_lock(bool exclusive) {
  detail::Waiter& self = detail::current_waiter();
  const Locked locked(lock_);
  return try_enter(exclusive, self);
}

bool SharedMutex::may_be_unlocked_soon() noexcept {
  const Locked locked(lock_);
  return waiters_.empty() && entered_on_ != detail::this_processor();
}

void SharedMutex::lock(bool exclusive) {
  if (try_lock(exclusive)) return;
  if (may_be_unlocked_soon() && detail::spin_for_lock([&] { return try_lock(exclusive); })) return;
  const Shield shield;
  wait(Locking(*this, exclusive));
}

void SharedMutex::unlock() {
  const detail::Waiter& self = detail::current_waiter();
  Wakeups wakeups;
  const Locked locked(lock_);
  if (writer_ != &self)
    detail::misuse("a SharedMutex was unlocked by someone who does not hold it");
  writer_ = nullptr;
  admit_waiters(wakeups);
}

void SharedMutex::unlock_shared() {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (readers_ == 0) detail::misuse("unlock_shared() on a SharedMutex that has no reader");
  if (--readers_ == 0) return admit_waiters(wakeups);
  entered_on_ = nullptr;  // the readers that are left may be anywhere
}

}  // namespace sinew
