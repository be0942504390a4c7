// The `condition` row of ../ours/features.cpp, with the standard library's types.
#pragma once

#include <condition_variable>
#include <mutex>

#include "measure.hpp"

namespace bench {

/// `Side` has race(). Two turns make a round trip.
template <class Side>
double standard_condition(Count count) {
  std::mutex guard;
  std::condition_variable changed;
  Count turn = 0;
  const double elapsed = Side::race(2, [&](Count task) {
    for (Count i = 0; i < count / 2; ++i) {
      std::unique_lock lock(guard);
      changed.wait(lock, [&] { return turn % 2 == task; });
      ++turn;
      lock.unlock();  // first, which is the faster order on threads
      changed.notify_one();
    }
  });
  check(turn == count / 2 * 2, "a turn was lost");
  return each(elapsed, turn);
}

}  // namespace bench
