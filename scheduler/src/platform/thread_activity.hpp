// What the kernel says another thread of this process is doing.
#pragma once

#include <sys/types.h>

#include <optional>
#include <sinew/clock.hpp>

namespace sinew::detail {

/// Tells a thread that computes from one that is blocked. Processor time alone cannot, since a
/// thread that waits for a core uses none; nor can one look at its state, since a computation may
/// just then be in a page fault. So a thread is blocked if it is asleep, and has mostly been so.
class ThreadActivity {
 public:
  /// Looks again. Without /proc, a thread counts as blocked if it has hardly run since last time.
  void update(pid_t thread, TimePoint time) noexcept;
  [[nodiscard]] bool is_blocked() const noexcept { return is_blocked_; }

 private:
  TimePoint looked_at_;
  std::optional<Duration> processor_time_;  // at the last look
  bool is_blocked_ = false;
};

/// Whether it sleeps on a futex with no timeout, so that only another thread can wake it.
[[nodiscard]] bool waits_for_another_thread(pid_t thread) noexcept;

}  // namespace sinew::detail
