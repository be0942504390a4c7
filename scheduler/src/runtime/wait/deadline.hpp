// Deadlines, and how the children of a Scope inherit them.
//
// A Scope that is made inside a timed block shares the earliest deadline there, and each child runs
// under a Deadline of its own for the same time. So a child is cancelled by its own processor,
// whatever the owner is doing, and its own scopes inherit the deadline in the same way.
//
// These Deadlines are the *members* of one SharedDeadline. Whichever member first finds that the
// time has come expires them all, and none throws, or hears of it from cancelled(), before that is
// done. Otherwise one task could see the effects of another's unwinding, such as a closed channel,
// while it was not yet cancelled itself.
//
// The shared deadline's lock is taken after a timer queue's, and before a waiter's.
#pragma once

#include <atomic>
#include <memory>
#include <sinew/cancel.hpp>

namespace sinew::detail {

struct SharedDeadline : std::enable_shared_from_this<SharedDeadline> {
  explicit SharedDeadline(TimePoint deadline) noexcept : time(deadline) {}

  /// Expires every member, unless it has been lifted. On return that is complete.
  void expire(Wakeups& wakeups) noexcept;

  const TimePoint time;
  Lock lock;
  /// The timed block's own Deadline comes first.
  List<Deadline, SharedDeadline> members SINEW_GUARDED_BY(lock);
  bool expired SINEW_GUARDED_BY(lock) = false;
  /// Its expiry has reached a child, and not only the block's own task.
  bool has_cancelled_children SINEW_GUARDED_BY(lock) = false;
  /// The timed block has ended. A Scope that outlives the block is no longer bound by it.
  std::atomic<bool> lifted{false};
};

[[nodiscard]] inline bool is_lifted(const CancelFrame& frame) noexcept {
  const SharedDeadline* const shared = frame.shared;
  return shared != nullptr && shared->lifted.load(std::memory_order_relaxed);
}

/// For a frame that is no Shield.
[[nodiscard]] inline bool has_deadline(const CancelFrame& frame) noexcept {
  return frame.kind == CancelFrame::Kind::block && !is_lifted(frame);
}

[[nodiscard]] inline bool has_expired(const CancelFrame& frame) noexcept {
  return frame.expired.load(std::memory_order_relaxed) ||
         (frame.polled && now() >= frame.deadline && !is_lifted(frame));
}

/// The earliest deadline that could cancel the caller where it is now, or null.
[[nodiscard]] std::shared_ptr<SharedDeadline> share_deadline(Waiter& self);

/// For the end of a Scope's child. If the deadline that it inherited has expired, that counts as
/// the task's own cancellation.
void take_expiry_for_cancellation(Waiter& self, const Deadline& inherited) noexcept;

/// Cancels the caller now if its scheduler is stopping and the shutdown has not reached it yet. For
/// a caller that has found that another task was cancelled.
void cancel_if_stopping(Waiter& self) noexcept;

/// Makes the caller's blocks that have this deadline give no result, also from under a Shield.
/// Returns whether it is in any.
bool cut_blocks_short(Waiter& self, const SharedDeadline& deadline) noexcept;

}  // namespace sinew::detail
