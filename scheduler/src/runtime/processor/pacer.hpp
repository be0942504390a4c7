// Decides when a busy processor next goes to its scheduler loop for maintenance.
//
// Reading the clock costs several switches, so a switch only counts. At each maintenance the pacer
// works out, from how quick the last switches were, how many fit into the next 16 µs: the *poll
// interval*. A fixed interval of 64 switches would make yields 18% slower, and slow tasks late.
//
// The pacer also limits how long tasks may *run ahead*. A task that is being joined, and then its
// joiner, go to the front of the run queue, so that a tree of tasks is walked depth first.
#pragma once

#include <cstdint>
#include <sinew/clock.hpp>
#include <utility>

namespace sinew::detail {

class SchedulerState;

/// For its processor's own thread. `switches` is always the processor's present count.
class Pacer {
 public:
  /// The count of switches at which maintenance is due.
  [[nodiscard]] std::uint64_t due_at() const noexcept { return due_at_; }
  void make_due() noexcept { due_at_ = 0; }
  /// Is called at each maintenance, and sets when the next is due.
  void update(const SchedulerState& scheduler, std::uint64_t switches) noexcept;

  /// The steady clock's time at the last maintenance. Not kept if the schedule must repeat.
  [[nodiscard]] TimePoint last_time() const noexcept { return last_time_; }
  [[nodiscard]] std::size_t poll_interval() const noexcept { return poll_interval_; }
  /// Whether the turns since the last maintenance were those of tasks that compute.
  [[nodiscard]] bool turns_are_long(std::uint64_t switches) const noexcept;

  /// Counts one task that wants to run ahead. About once a millisecond it refuses, until the next
  /// maintenance, which gives the oldest ready task its turn.
  [[gnu::always_inline]] bool may_run_ahead() noexcept {
    if (run_aheads_left_ == 0) [[unlikely]] {
      has_refused_ = true;
      make_due();
      return false;
    }
    --run_aheads_left_;
    return true;
  }
  /// For a maintenance. Returns whether there has been a refusal since the last, and ends it.
  bool end_refusal() noexcept {
    if (!std::exchange(has_refused_, false)) return false;
    run_aheads_left_ = kMostRunAheads;
    return true;
  }

 private:
  /// About a millisecond of the quickest tasks, for a schedule that cannot go by the clock.
  static constexpr std::uint32_t kMostRunAheads = 1 << 16;

  std::uint64_t due_at_ = 0;
  std::uint32_t run_aheads_left_ = kMostRunAheads;
  bool has_refused_ = false;
  std::uint32_t poll_interval_ = 1;
  std::uint64_t last_switches_ = 0;
  TimePoint last_time_;
  TimePoint running_ahead_since_;
};

}  // namespace sinew::detail
