// A token bucket: one token for each `interval`, of which up to `burst` can be saved up.
#pragma once

#include <algorithm>
#include <mutex>
#include <sinew/mutex.hpp>
#include <sinew/sleep.hpp>

class RateLimiter {
 public:
  RateLimiter(sinew::Duration interval, int burst)
      : interval_(interval), head_start_((burst - 1) * interval) {}

  /// Waits for a token. Callers queue at the mutex, and one that is cancelled takes no token.
  void acquire() {
    sinew::wait(mutex_.locking());
    const std::lock_guard lock(mutex_, std::adopt_lock);
    next_token_ = std::max(next_token_, sinew::now() - head_start_);
    sinew::wait(sinew::at(next_token_));
    next_token_ += interval_;
  }

 private:
  const sinew::Duration interval_;
  const sinew::Duration head_start_;
  sinew::Mutex mutex_;
  sinew::TimePoint next_token_ = sinew::TimePoint::min();
};
