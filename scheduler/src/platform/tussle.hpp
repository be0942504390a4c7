// What a thread loses by sharing locks with another.
//
// Taking turns at one lock costs both a cache miss at every step, many times the cost of the work.
// So one steps aside for a moment, and the other has a long run in its own cache. A processor that
// goes on losing much of its time gives its tasks to its rival: see processor/truce.hpp.
#pragma once

#include <sinew/lock.hpp>
#include <utility>

#include "os/spin.hpp"

namespace sinew::detail {

/// One for each thread.
class Tussle {
 public:
  struct Losses {
    Duration time{0};         // a low estimate
    std::uint16_t rival = 0;  // the index of a Bias
    int lead = 0;             // by how many more locks have lately come from it than from others
  };

  /// For each unbiased acquisition. `from` is the index of the lock's last holder, if that was
  /// another. An exchange that also wakes and parks involves other locks, and never counts as
  /// turns.
  void note(const Lock* lock, std::uint16_t from) noexcept {
    losses_.time += kAtomic;
    if (from != 0) note_handover(from);
    if (std::exchange(lock_, lock) != lock) {
      turns_ = 0;
    } else if (from != 0) {
      ++turns_;
    }
  }

  void wait_for_holder(Backoff& backoff) noexcept {
    const TimePoint start = steady_now();
    backoff.pause();
    losses_.time += steady_now() - start;
  }

  void step_aside_if_due() noexcept {
    if (turns_ < kTurns) return;
    turns_ = 0;
    const TimePoint time = steady_now();
    const bool is_tussle = time - since_ < kTurns * kSlowestTurn && has_several_cores();
    since_ = is_tussle ? time + kPause : time;
    losses_.time += since_ - time;
    while (is_tussle && steady_now() < since_) relax();
  }

  /// Those since the last call.
  Losses take_losses() noexcept { return std::exchange(losses_, {}); }

 private:
  static constexpr int kTurns = 8;
  /// A few cache misses. Threads that take longer are doing real work in parallel.
  static constexpr Duration kSlowestTurn = std::chrono::nanoseconds(400);
  /// Several times what the turns before it cost.
  static constexpr Duration kPause = std::chrono::microseconds(12);
  /// What an unbiased acquisition, and the cache misses of a handover, cost on quick machines.
  static constexpr Duration kAtomic = std::chrono::nanoseconds(6);
  static constexpr Duration kHandover = std::chrono::nanoseconds(80);
  /// Keeps the count of a thread that never takes its losses from overflowing.
  static constexpr int kLongestLead = 64;

  /// Boyer and Moore's majority vote.
  void note_handover(std::uint16_t from) noexcept {
    losses_.time += kHandover;
    if (losses_.lead <= 0) losses_.rival = from;
    losses_.lead = std::min(losses_.lead + (from == losses_.rival ? 1 : -1), kLongestLead);
  }

  const Lock* lock_ = nullptr;
  int turns_ = 0;
  TimePoint since_;
  Losses losses_;
};

/// The calling thread's.
Tussle::Losses take_tussle_losses() noexcept;

}  // namespace sinew::detail
