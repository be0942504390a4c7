// A processor's part in returning unused memory to the system. It *flushes* the processor's own
// caches once in each sweep period, and takes turns with the other processors at running the
// scheduler's Sweep.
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

  /// For any thread. Makes the processor give back its cached stacks and spare blocks: at once if
  /// the caller is on that processor, and otherwise at its next poll().
  void trim() noexcept;

 private:
  TimePoint work() noexcept;

  Processor& processor_;
  /// When work() is next needed. Here and in `next_flush_`, max() means not until a task has run.
  TimePoint due_ = TimePoint::max();
  TimePoint next_flush_ = TimePoint::max();
  /// The processor's switch count at the last flush, which shows whether tasks have run since.
  std::uint64_t switches_at_flush_ = 0;
  /// Another thread has called trim().
  std::atomic<bool> must_trim_{false};
};

/// Returns at once the memory that the process's parked tasks, processors and channels are not
/// using.
void reclaim_now() noexcept;

}  // namespace sinew::detail
