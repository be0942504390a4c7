// Waiting for a condition on data that a Mutex guards.
#pragma once

#include <condition_variable>
#include <mutex>
#include <sinew/cancel.hpp>
#include <sinew/mutex.hpp>

namespace sinew {

template <class T>
class Async;

/// Shaped like std::condition_variable. A wait may end spuriously, and holds the lock again however
/// it ends, by Cancelled too. A waiter that times out or is cancelled uses up no notification.
class ConditionVariable {
 public:
  using Guard = std::unique_lock<Mutex>;

  constexpr ConditionVariable() noexcept = default;
  /// As with the standard one, its waiters need only have been notified.
  ~ConditionVariable();

  void notify_one() noexcept;
  void notify_all() noexcept;

  /// Throws UsageError unless `guard` holds its mutex.
  void wait(Guard& guard);
  /// The same for `co_await`, with <sinew/async.hpp>.
  Async<void> waiting(Guard& guard);

  template <std::predicate Ready>
  void wait(Guard& guard, Ready ready) {
    while (!ready()) wait(guard);
  }

  std::cv_status wait_until(Guard& guard, TimePoint deadline) {
    return with_deadline(deadline, [&] { wait(guard); }) ? std::cv_status::no_timeout
                                                         : std::cv_status::timeout;
  }

  /// Returns `ready()`.
  template <std::predicate Ready>
  bool wait_until(Guard& guard, TimePoint deadline, Ready ready) {
    return with_deadline(deadline, [&] { wait(guard, std::ref(ready)); }) || ready();
  }

  std::cv_status wait_for(Guard& guard, AnyDuration length) {
    return wait_until(guard, later(now(), length));
  }

  template <std::predicate Ready>
  bool wait_for(Guard& guard, AnyDuration length, Ready ready) {
    return wait_until(guard, later(now(), length), std::move(ready));
  }

 private:
  class Listening;

  Lock lock_;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
  std::uint64_t notifications_ SINEW_GUARDED_BY(lock_) = 0;
  /// Waits that may still touch this object.
  std::size_t listeners_ SINEW_GUARDED_BY(lock_) = 0;
};

}  // namespace sinew
