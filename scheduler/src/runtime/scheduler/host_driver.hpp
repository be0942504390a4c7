// Drives a hosted scheduler's one processor from whichever thread calls in.
//
// Between rounds the processor counts as asleep, so whoever raises its attention rings its
// reactor's doorbell, and the host polls that reactor's poll set. A round empties the set first,
// and rings again if work is left.
#pragma once

#include <mutex>

namespace sinew::detail {

class SchedulerState;

class HostDriver {
 public:
  explicit HostDriver(SchedulerState& scheduler) noexcept;

  [[nodiscard]] int descriptor();

  void run_round();
  void drive_until_empty(bool with_daemons);
  /// Makes the calling thread an ordinary processor, in place of rounds, until the process ends.
  /// The scheduler must never be stopped, and has no descriptor() any more.
  [[noreturn]] void settle() noexcept;
  [[nodiscard]] bool has_settled() const noexcept { return settled_; }
  /// No round runs while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> exclude() { return std::unique_lock(driving_); }

 private:
  void follow_fork();

  SchedulerState& scheduler_;
  unsigned forks_;
  std::mutex driving_;
  bool settled_ = false;
};

}  // namespace sinew::detail
