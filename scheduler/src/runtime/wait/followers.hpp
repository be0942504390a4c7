// A *follower* is told when some waiter is cancelled. Few waiters have
// any, so they are kept in a table for the whole process instead of in each waiter.
#pragma once

#include <sinew/operation.hpp>

namespace sinew::detail {

/// While this exists, `action(context, wakeups)` is called at each cancellation of the waiter. It
/// is called under Locks, so it must not wait.
class CancellationFollower {
 public:
  using Action = void (*)(void* context, Wakeups& wakeups) noexcept;

  /// Throws std::bad_alloc. A cancellation that came before this returned may have been missed.
  CancellationFollower(const Waiter& followed, Action action, void* context);
  CancellationFollower(const CancellationFollower&) = delete;
  CancellationFollower& operator=(const CancellationFollower&) = delete;
  ~CancellationFollower();

  /// For cancel(), after it has taken the waiter's lock.
  static void notify(const Waiter& cancelled, Wakeups& wakeups) noexcept;

 private:
  const Waiter& followed_;
  Action action_;
  void* context_;
};

}  // namespace sinew::detail
