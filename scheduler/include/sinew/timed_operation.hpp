// The base of an operation that can also end at a time of its own choosing, as a sleep does.
#pragma once

#include <sinew/detail/timer_entry.hpp>

namespace sinew {

/// A derived class calls set_timer() in its enlist() and clear_timer() in its withdraw(). The timer
/// goes by the waiter's clock, so it follows virtual time.
class TimedOperation : public Operation, private detail::TimerEntry {
 protected:
  /// set_timer(deadline) has fire() called at that time. The timer must not be set already.
  using TimerEntry::set_timer;
  /// After clear_timer(), fire() is not running and will not be called. It is harmless if the timer
  /// is not set.
  using TimerEntry::clear_timer;

  /// Is called on any thread, under a Lock, so it must not wait. It usually calls complete() or
  /// retry(), and after true from the first it may store the result.
  void fire(Wakeups& wakeups) noexcept override = 0;
};

}  // namespace sinew
