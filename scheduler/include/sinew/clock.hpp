// The time that tasks see.
#pragma once

#include <chrono>
#include <sinew/coro/standard.hpp>

namespace sinew {

using TimePoint = std::chrono::steady_clock::time_point;

using Duration = std::chrono::nanoseconds;

/// A Duration as a parameter, made from any std::chrono duration. Fractions round up, so no wait is
/// short, and what does not fit, such as hours::max(), saturates instead of overflowing.
class AnyDuration {
 public:
  template <class Rep, class Period>
  // NOLINTNEXTLINE(google-explicit-constructor): so that callers can pass 10ms
  constexpr AnyDuration(std::chrono::duration<Rep, Period> length) noexcept {
    constexpr double kLimit = 9e18;
    const double count = std::chrono::duration<double, std::nano>(length).count();
    if (count >= kLimit) {
      value_ = Duration::max();
    } else if (count > 0) {
      value_ = std::chrono::ceil<Duration>(length);
    }
  }

  /// Zero for a negative length, and for one that is not a number.
  [[nodiscard]] constexpr Duration value() const noexcept { return value_; }

 private:
  Duration value_{0};
};

/// In a task, its scheduler's time: monotonic, virtual (from 0) or the host's. On a plain thread,
/// std::chrono::steady_clock's.
[[nodiscard]] TimePoint now() noexcept;

/// Whether the caller is a task of a scheduler with Options::virtual_time.
[[nodiscard]] bool time_is_virtual() noexcept;

/// `start + length`, or the end of time if that would overflow.
[[nodiscard]] constexpr TimePoint later(TimePoint start, AnyDuration length) noexcept {
  return start > TimePoint::max() - length.value() ? TimePoint::max() : start + length.value();
}

}  // namespace sinew
