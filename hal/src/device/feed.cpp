// `changes_` is incremented after each event or failure is stored, and before the listeners are
// woken. A listener reads it before checking for events, and enlists only if it is unchanged, so
// none sleeps through an event. Woken listeners attempt again, and so run their predicates on their
// own tasks.
#include <sinew/hal/feed.hpp>

#include "device/retry.hpp"

namespace sinew::hal {

void FeedBase::fail(const std::exception_ptr& error) {
  Failure failure;
  try {
    if (error) std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    failure = std::make_shared<const std::string>(cause.what());
  }
  {
    const std::lock_guard lock(mutex_);
    error_ = std::move(failure);
  }
  wake_listeners();
}

void FeedBase::throw_if_failed() const {
  const std::lock_guard lock(mutex_);
  if (error_) throw DeviceError(*error_);
}

bool FeedBase::wanted_since(TimePoint time) const noexcept {
  return active_ > 0 || last_wanted_.load(std::memory_order_relaxed) >= time;
}

void FeedBase::wake_listeners() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  ++changes_;
  retry_all(listeners_, wakeups);
}

bool FeedBase::Listening::enlist() noexcept {
  const bool enlisted = enlist_unless([this] { return seen_ != feed_->changes_; });
  if (enlisted && interest_ == Interest::active) ++feed_->active_;
  return enlisted;
}

void FeedBase::Listening::withdraw() noexcept {
  QueuedOperation::withdraw();
  if (interest_ == Interest::active) --feed_->active_;
}

void FeedBase::Listening::abandon() noexcept {
  if (interest_ == Interest::active) feed_->polled(false);
}

}  // namespace sinew::hal
