// Cancellation and timeouts.
//
// Cancellation lasts: in a cancelled task or a timed-out block, the present wait and every later
// wait or yield throws Cancelled. Nothing throws it under a Shield, during unwinding or when taking
// a lock. A timeout begun in such a place still applies to its own block.
//
// A send or a write that needs no waiting still goes through, so that a destructor can give
// something back. So that a loop of them ends too, they throw once they have gone on for a tenth of
// a second: that is after 25 calls at the least, and 50,000 at the most. A destructor that may be
// called more often than that needs a Shield.
#pragma once

#include <exception>
#include <memory>
#include <sinew/clock.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/optional_result.hpp>
#include <sinew/detail/timer_entry.hpp>
#include <sinew/errors.hpp>

namespace sinew {

/// Why the caller has been cancelled, or `none` if it has not been or a Shield hides that. Of
/// several reasons, that of the whole task is given.
[[nodiscard]] CancelReason cancel_reason() noexcept;

/// Whether the caller has been cancelled or has timed out, and no Shield hides that.
[[nodiscard]] inline bool cancelled() noexcept { return cancel_reason() != CancelReason::none; }

/// The earliest deadline that applies to the caller, if any does: that of a timed block which it is
/// in, or which its Scope was made in.
[[nodiscard]] std::optional<TimePoint> current_deadline() noexcept;

/// Throws whatever a wait would. For long computations that should end when asked.
inline void throw_if_cancelled() {
  // Inside blocking() no wait would, but the task whose call it is may have been cancelled.
  if (!detail::begin_wait().is_task && std::uncaught_exceptions() == 0 && cancelled()) {
    throw Cancelled{};
  }
}

/// Holds off cancellation, and the errors of a Scope's children, until it is destroyed. Use it
/// around clean-up that waits. An exception that leaves it is a failure of that clean-up, and is
/// never taken for a consequence of the cancellation.
class [[nodiscard]] Shield {
 public:
  Shield() : waiter_(detail::current_waiter()), frame_{.outer = waiter_.frames, .shield = true} {
    waiter_.frames = &frame_;
    if (SINEW_RARELY(waiter_.alert.load(std::memory_order_relaxed))) watch_for_errors();
  }
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;
  ~Shield() {
    detail::remove_from(waiter_.frames, frame_, &detail::CancelFrame::outer);
    if (SINEW_RARELY(watches_for_errors_)) look_for_error();
  }

 private:
  /// For a Shield in a waiter that may be cancelled: these find whether an exception leaves it.
  void watch_for_errors() noexcept;
  void look_for_error() const noexcept;

  detail::Waiter& waiter_;
  detail::CancelFrame frame_;
  bool watches_for_errors_ = false;
};

namespace detail {

/// Cancels the caller from a deadline on, for as long as this exists.
class Deadline final : private TimerEntry, public CancelFrame, public Link<SharedDeadline> {
 public:
  Deadline(TimePoint time, bool passed);
  /// For a child of a Scope that was made inside a timed block.
  explicit Deadline(SharedDeadline& inherited);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

  /// For a block that has returned: whether what it returned must not be given as its result.
  [[nodiscard]] bool is_unfinished(bool has_result) noexcept {
    return cut_short || (call_failed && !has_result) || (own_shared_ && lift());
  }
  /// Whether a Cancelled that reaches here is due to this deadline alone.
  [[nodiscard]] bool is_sole_cause() const noexcept;
  /// For the handler of any other exception. Returns if that is the timeout, and otherwise throws.
  void rethrow_unless_timeout() const;
  /// The deadline as the children of a Scope share it. Throws std::bad_alloc. It sets a new
  /// SharedDeadline up without its lock, since no other thread can see it yet.
  std::shared_ptr<SharedDeadline> share() SINEW_UNCHECKED_LOCKING;
  /// Cancels the block now. Any thread may call it.
  void expire(Wakeups& wakeups) noexcept;

 private:
  void start(TimePoint time, bool passed) noexcept;
  void fire(Wakeups& wakeups) noexcept override;
  /// Releases the scopes that outlive the block from its deadline. Returns whether their children
  /// have been cancelled already.
  bool lift() noexcept;

  Waiter& waiter_;
  /// Made by share(). Null in a child's copy of the deadline.
  std::shared_ptr<SharedDeadline> own_shared_;
};

/// In a catch clause, matches an exception of any type, but only in a waiter that may have been
/// cancelled. Other exceptions pass as if there were no clause, so they cost no second throw, and a
/// dump still knows where they came from. src/runtime/wait/error_filter.cpp supplies the type_info.
struct AnyErrorWhileCancelled {
  virtual ~AnyErrorWhileCancelled();
};

/// Calls `fn` as the body of the timed block, and decides what the block gives.
template <class Fn>
[[gnu::always_inline]] inline OptionalResult<std::invoke_result_t<Fn>> call_under(
    Deadline& deadline, Fn&& fn) {
  try {
    auto result = call_for_optional(std::forward<Fn>(fn));
    if (deadline.is_unfinished(!std::is_void_v<std::invoke_result_t<Fn>>)) return {};
    return result;
  } catch (const Cancelled&) {
    if (!deadline.is_sole_cause()) throw;
  } catch (const AnyErrorWhileCancelled&) {
    deadline.rethrow_unless_timeout();
  }
  return {};
}

template <class Fn>
OptionalResult<std::invoke_result_t<Fn>> call_until(TimePoint until, TimePoint present, Fn&& fn) {
  Deadline deadline(until, until <= present);
  return call_under(deadline, std::forward<Fn>(fn));
}

}  // namespace detail

/// Runs `fn` on the calling task, and cancels only `fn` at the deadline. Gives its result, even a
/// late one, as a std::optional, or as a bool if it has none; that is empty if `fn` was cut short.
/// If a call inside `fn` has failed because of the deadline, an exception that follows is taken for
/// the timeout too: libraries report a cancelled call as an error of their own.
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
