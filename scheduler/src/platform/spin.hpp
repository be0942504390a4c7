// Waiting for another thread that is expected to be quick.
#pragma once

#include <algorithm>
#include <chrono>

#include "platform/futex.hpp"
#include "platform/thread.hpp"

namespace sinew::detail {

inline void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  // Most cores treat `yield` as no operation. This empties the pipeline, which takes some tens of
  // cycles, as x86's `pause` does.
  asm volatile("isb");
#endif
}

/// Pauses for longer at each call, which leaves a contended cache line with its holder. In the end
/// it sleeps, because the other thread may need this core and have a lower real-time priority.
class Backoff {
 public:
  Backoff() = default;
  /// Its first pause is 2 to the power of `first_round` instructions long.
  explicit Backoff(int first_round) noexcept : round_(first_round) {}

  /// Returns how many pause instructions it has run.
  unsigned pause() noexcept {
    if (round_ < kSpinRounds && has_several_cores()) {
      const unsigned count = 1U << std::min(round_++, kLongestSpin);
      for (unsigned i = 0; i < count; ++i) relax();
      return count;
    }
    FutexWord never_woken{0};  // not nanosleep(), which sinew::hook would turn into a switch
    futex_wait(never_woken, 0, steady_now() + std::chrono::microseconds(20));
    return 0;
  }

 private:
  static constexpr int kLongestSpin = 6;  // 64 pauses: one or two microseconds
  static constexpr int kSpinRounds = 48;  // some tens of microseconds, the cost of a sleep

  int round_ = 0;
};

/// Decides whether a thread spins before it blocks: only if its last wait was short. A quick
/// exchange then needs no system call, and a slow rhythm wastes nothing.
class AdaptiveSpin {
 public:
  [[nodiscard]] TimePoint spin_until(TimePoint start) const noexcept {
    return worthwhile_ && has_several_cores() ? start + kSpin : start;
  }
  void record(Duration waited) noexcept { worthwhile_ = waited < kShortWait; }

 private:
  /// Long enough for a partner that has to be woken first.
  static constexpr Duration kSpin = std::chrono::microseconds(30);
  static constexpr Duration kShortWait = std::chrono::microseconds(50);

  bool worthwhile_ = false;  // the last wait was short
};

}  // namespace sinew::detail
