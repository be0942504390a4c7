// Notices when a thread does nothing but take one lock from another thread.
//
// Taking turns costs both a cache miss at every step, many times the cost of the work. So one steps
// aside for a moment, and the other has a long run in its own cache.
#pragma once

#include <sinew/lock.hpp>
#include <utility>

#include "os/spin.hpp"

namespace sinew::detail {

/// One for each thread.
class Tussle {
 public:
  /// For each unbiased acquisition. An exchange that also wakes and parks involves other locks, and
  /// never counts.
  void note(const Lock* lock, bool changed_hands) noexcept {
    if (std::exchange(lock_, lock) != lock) {
      turns_ = 0;
    } else if (changed_hands) {
      ++turns_;
    }
  }

  void step_aside_if_due() noexcept {
    if (turns_ < kTurns) return;
    turns_ = 0;
    const TimePoint time = steady_now();
    const bool is_tussle = time - since_ < kTurns * kSlowestTurn && has_several_cores();
    since_ = is_tussle ? time + kPause : time;
    while (is_tussle && steady_now() < since_) relax();
  }

 private:
  static constexpr int kTurns = 8;
  /// A few cache misses. Threads that take longer are doing real work in parallel.
  static constexpr Duration kSlowestTurn = std::chrono::nanoseconds(400);
  /// Several times what the turns before it cost.
  static constexpr Duration kPause = std::chrono::microseconds(12);

  const Lock* lock_ = nullptr;
  int turns_ = 0;
  TimePoint since_;
};

}  // namespace sinew::detail
