// Runs a HostedScheduler's one processor, in *rounds*, on whichever thread of the *host* calls in.
// The host is the program's own event loop.
//
// Between rounds the processor counts as asleep. So whoever raises its flags signals its reactor's
// eventfd, which makes the poll set readable, and the host polls that set. A round empties the set
// first, and signals the eventfd again if work is left.
#pragma once

#include <mutex>
#include "platform/blocking_mutex.hpp"

namespace sinew::detail {

class SchedulerState;

class HostDriver {
 public:
  explicit HostDriver(SchedulerState& scheduler) noexcept;

  [[nodiscard]] int descriptor();

  void run_round();
  /// Runs rounds until no task is left, for join() and stop().
  void drive_until_empty(bool with_daemons);
  /// Makes the calling thread an ordinary processor, in place of rounds, until the process ends.
  /// The scheduler must never be stopped, and has no descriptor() any more.
  [[noreturn]] void settle() noexcept;
  [[nodiscard]] bool has_settled() const noexcept { return settled_; }
  /// No round runs while this is held.
  [[nodiscard]] std::unique_lock<BlockingMutex> exclude() { return std::unique_lock(driving_); }

 private:
  void follow_fork();

  SchedulerState& scheduler_;
  unsigned forks_;  // the fork generation that the processor's reactor belongs to
  BlockingMutex driving_;
  bool settled_ = false;
};

}  // namespace sinew::detail
