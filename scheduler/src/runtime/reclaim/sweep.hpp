// A scheduler's periodic search for memory that is no longer used: below the stack pointers of its
// parked tasks, in the pools of stacks and TLS blocks, and in drained channels.
//
// A *round* visits each of those once, and frees what has been unused since the previous round. Two
// rounds after a task last ran there is nothing more to find, so the rounds stop and an idle
// scheduler sleeps for good. Processors run a round in short *slices*, one processor at a time.
#pragma once

#include <atomic>

#include "runtime/reclaim/parked_stacks.hpp"

namespace sinew::detail {

/// Memory is freed between one and two periods after its last use. Touching it again costs about a
/// microsecond for each page, which is negligible after so long an idle time.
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
  /// Tasks have run since the last round began.
  std::atomic<bool> has_activity_{false};
  /// Set while a processor runs a slice. Only that processor may use the fields below.
  std::atomic<bool> is_claimed_{false};
  Stage stage_ = Stage::between_rounds;
  int rounds_left_ = 0;
  TimePoint next_round_;
  /// The processor whose task registry is being visited.
  std::size_t next_processor_ = 0;
  /// How far this round has got with the pool of TLS blocks.
  coro::Ageing tls_blocks_ = coro::Ageing::finished;
  /// The least pause before the next round. It grows with each task that this round visits.
  Duration pause_{0};
  StackShrinker shrinker_;
};

}  // namespace sinew::detail
