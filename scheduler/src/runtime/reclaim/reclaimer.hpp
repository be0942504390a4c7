// A processor's part in giving back memory: it empties its own caches now and then, and takes turns
// at its scheduler's Sweep.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinew/clock.hpp>

namespace sinew::detail {

class Processor;

class Reclaimer {
 public:
  explicit Reclaimer(Processor& processor) noexcept : processor_(processor) {}

  /// For the processor's own thread, between tasks. Does what is due, and returns when to call
  /// again: TimePoint::max() if there is nothing to do until another task has run.
  TimePoint poll(TimePoint time) noexcept {
    const bool is_early = time < due_ && due_ != TimePoint::max();
    return is_early && !must_trim_.load(std::memory_order_relaxed) ? due_ : work();
  }

  /// For any thread. Has the processor give back its spare stacks, at once if it is the caller's.
  void trim() noexcept;

 private:
  TimePoint work() noexcept;

  Processor& processor_;
  TimePoint due_ = TimePoint::max();
  TimePoint next_flush_ = TimePoint::max();
  std::uint64_t switches_at_flush_ = 0;
  std::atomic<bool> must_trim_{false};
};

/// Gives back at once what the parked tasks, processors and channels of the process do not use.
void reclaim_now() noexcept;

}  // namespace sinew::detail
