// Deadlines, and how the children of a Scope inherit them.
//
// A Scope that is made inside a timed block shares the earliest deadline there, and each child runs
// under a Deadline of its own for the same time. So a child is cancelled by its own processor,
// whatever the owner is doing, and its own scopes inherit the deadline in the same way.
//
// The alarms of the owner and the children ring in no particular order. Whoever finds that a child
// was cancelled therefore calls catch_up() before it asks whether it is cancelled itself.
#pragma once

#include <atomic>
#include <memory>
#include <sinew/cancel.hpp>

namespace sinew::detail {

struct SharedDeadline : std::enable_shared_from_this<SharedDeadline> {
  explicit SharedDeadline(TimePoint deadline) noexcept : time(deadline) {}

  const TimePoint time;
  /// The timed block has ended. A Scope that outlives the block is no longer bound by it.
  std::atomic<bool> lifted{false};
};

[[nodiscard]] inline bool is_lifted(const CancelFrame& frame) noexcept {
  return frame.shared != nullptr && frame.shared->lifted.load(std::memory_order_relaxed);
}

[[nodiscard]] inline bool has_expired(const CancelFrame& frame) noexcept {
  return frame.expired.load(std::memory_order_relaxed) ||
         (frame.polled && now() >= frame.deadline && !is_lifted(frame));
}

/// The earliest deadline that could cancel the caller where it is now, or null.
[[nodiscard]] std::shared_ptr<SharedDeadline> share_deadline(Waiter& self);

/// Cancels the caller now if that is only a matter of moments: one of its deadlines has passed but
/// not yet rung, or its scheduler is stopping and has not yet reached it.
void catch_up(Waiter& self) noexcept;

/// Makes the caller's blocks that have this deadline give no result, also from under a Shield.
/// Returns whether it is in any.
bool cut_blocks_short(Waiter& self, const SharedDeadline& deadline) noexcept;

}  // namespace sinew::detail
