// Spinning for a mutex before parking. A holder that is running on another processor is likely to
// unlock within a microsecond. Parking costs more than that, and a parked waiter that is handed
// the mutex holds everyone up until it has its turn. Without spinning, `rwlocks/2` is 1.5 times
// slower.
#pragma once

#include <sinew/detail/this_thread.hpp>

#include "platform/spin.hpp"

namespace sinew::detail {

/// Calls `try_lock()` a few times. Returns whether that took the mutex.
template <class TryLock>
bool spin_for_lock(TryLock try_lock) {
  constexpr int kFirstRound = 5;
  constexpr int kRounds = 4;  // three or four microseconds in all
  if (!has_several_cores()) return false;
  Backoff backoff(kFirstRound);
  for (int round = 0; round < kRounds; ++round) {
    this_thread().contention.pauses += backoff.pause();
    if (try_lock()) return true;
  }
  return false;
}

}  // namespace sinew::detail
