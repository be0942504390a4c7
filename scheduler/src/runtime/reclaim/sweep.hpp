// A scheduler's search for memory that is no longer used: below the stack pointers of its parked
// tasks, in the pool of stacks, and in drained channels.
//
// A *round* looks at each of those once, and gives back what has lain unused since the round
// before. So rounds are made only until two have begun since a task last ran, and an idle scheduler
// then sleeps for good. Processors make them in short slices, one processor at a time.
#pragma once

#include <atomic>

#include "runtime/reclaim/parked_stacks.hpp"

namespace sinew::detail {

/// Memory goes back between one and two of these after its last use. Touching it again costs about
/// a microsecond for each page, which is nothing beside so long a wait.
inline constexpr Duration kSweepPeriod = std::chrono::seconds(1);

class Sweep {
 public:
  explicit Sweep(SchedulerState& scheduler) noexcept : scheduler_(scheduler) {}

  /// Any thread may call this, to say that tasks have run.
  void note_activity() noexcept { has_activity_ = true; }
  /// Does a slice of the work, if any is due. Returns when to call again.
  [[nodiscard]] TimePoint advance() noexcept;

 private:
  enum class Stage : std::uint8_t { between_rounds, parked_stacks, pooled_stacks };

  TimePoint run_slice() noexcept;
  void begin_round() noexcept;
  void step() noexcept;
  void end_round(bool needs_another) noexcept;

  SchedulerState& scheduler_;
  std::atomic<bool> has_activity_{false};
  std::atomic<bool> is_claimed_{false};  // by the processor that may touch the rest
  Stage stage_ = Stage::between_rounds;
  int rounds_left_ = 0;
  TimePoint next_round_;
  std::size_t next_processor_ = 0;  // whose roster is being visited
  Duration pause_{0};               // that the round has earned so far
  StackShrinker shrinker_;
};

}  // namespace sinew::detail
