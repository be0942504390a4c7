// Cancellation and timeouts.
//
// Cancellation lasts: in a cancelled task or a timed-out block, the present wait and every later
// wait or yield throws Cancelled. Nothing throws it under a Shield, during unwinding or when taking
// a lock. A timeout begun in such a place still applies to its own block.
#pragma once

#include <sinew/clock.hpp>
#include <sinew/detail/alarm.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/optional_result.hpp>
#include <sinew/errors.hpp>

namespace sinew {

/// Whether the caller has been cancelled or has timed out, and no Shield hides that.
[[nodiscard]] bool cancelled() noexcept;

/// The earliest deadline that applies to the caller, if any does.
[[nodiscard]] std::optional<TimePoint> current_deadline() noexcept;

/// Throws whatever a wait would. For long computations that should end when asked.
inline void throw_if_cancelled() { detail::begin_wait(); }

/// Holds off cancellation, and the errors of a Scope's children, until it is destroyed. Use it
/// around clean-up that waits.
class [[nodiscard]] Shield {
 public:
  Shield() : waiter_(detail::current_waiter()), frame_{.outer = waiter_.frames, .shield = true} {
    waiter_.frames = &frame_;
  }
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield() { detail::remove_from(waiter_.frames, frame_, &detail::CancelFrame::outer); }

 private:
  detail::Waiter& waiter_;
  detail::CancelFrame frame_;
};

namespace detail {

/// Cancels the caller from a deadline on, for as long as this exists.
class Deadline final : private Alarm {
 public:
  Deadline(TimePoint deadline, bool passed);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  /// Whether a Cancelled that reaches here is due to this deadline alone.
  [[nodiscard]] bool is_sole_cause() const noexcept;
  /// `has_result`: the block can say for itself how far unfinished work got.
  [[nodiscard]] bool cut_work_short(bool has_result) const noexcept {
    return frame_.cut_short || (frame_.unfinished && !has_result);
  }

 private:
  void ring(Wakeups& wakeups) noexcept override;

  Waiter& waiter_;
  CancelFrame frame_;
};

template <class Fn>
OptionalResult<std::invoke_result_t<Fn>> call_until(TimePoint until, TimePoint present, Fn&& fn) {
  Deadline deadline(until, until <= present);
  try {
    auto result = call_for_optional(std::forward<Fn>(fn));
    if (deadline.cut_work_short(!std::is_void_v<std::invoke_result_t<Fn>>)) return {};
    return result;
  } catch (const Cancelled&) {
    if (!deadline.is_sole_cause()) throw;
    return {};
  }
}

}  // namespace detail

/// Runs `fn` on the calling task, and cancels only `fn` at the deadline. Gives its result, even a
/// late one, as a std::optional, or as a bool if it has none; that is empty if `fn` was cut short.
template <std::invocable Fn>
auto with_deadline(TimePoint deadline, Fn&& fn) {
  return detail::call_until(deadline, now(), std::forward<Fn>(fn));
}

/// with_deadline(), `length` from now.
template <std::invocable Fn>
auto with_timeout(AnyDuration length, Fn&& fn) {
  const TimePoint present = now();
  return detail::call_until(later(present, length), present, std::forward<Fn>(fn));
}

}  // namespace sinew
