// A scheduler's time: the steady clock's, the host's or virtual.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>

#include "platform/futex.hpp"

namespace sinew::detail {

class Clock {
 public:
  /// `source` is a host's clock, and may be empty.
  Clock(bool is_virtual, std::function<TimePoint()> source)
      : source_(std::move(source)),
        virtual_(is_virtual),
        floor_(is_virtual ? TimePoint() : TimePoint::min()) {}

  [[nodiscard]] TimePoint now() const noexcept {
    if (is_steady()) return steady_now();
    const TimePoint floor = floor_.load(std::memory_order_relaxed);
    return virtual_ ? floor : std::max(floor, source_());
  }

  [[nodiscard]] bool is_steady() const noexcept { return !virtual_ && !source_; }
  [[nodiscard]] bool is_virtual() const noexcept { return virtual_; }

  /// Advances a virtual clock, or a host's clock when the host is not running to advance it. Only
  /// the processor calls this.
  void advance_to(TimePoint time) noexcept {
    floor_.store(std::max(time, floor_.load(std::memory_order_relaxed)), std::memory_order_relaxed);
  }

 private:
  std::function<TimePoint()> source_;
  bool virtual_;
  /// The virtual time, or the least that a host's clock is taken to show.
  std::atomic<TimePoint> floor_;
};

}  // namespace sinew::detail
