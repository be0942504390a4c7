// Decides how many threads a scheduler has, up to Options::max_processors.
//
// A processor is *working* unless it is stuck, and a stuck one is either *blocked* in the kernel or
// *computing*. When tasks are ready behind a stuck processor and fewer than Options::processors are
// working, one is added. Blocked processors use no core, so they are always replaced. The others
// together are limited to twice the usable cores, because more would only take turns at them.
//
// Computing processors normally stop one short of that limit, and a *reserved* processor takes the
// last place. It serves timers, descriptors and higher priorities while all the rest compute. It
// steals nothing. The monitor gives it one task at a time, which has either run before or outranks
// the computing ones, because the backlog of new tasks would fill it up. If no computation ends for
// 100 ms, one more general processor is added, and the total is then one over the limit.
//
// A task may go on to compute on the reserved processor too. Another is then added only for a still
// higher priority, or for a task that has run before or that a timer or descriptor has woken, if it
// would otherwise be unserved for a second.
//
// Added processors are dismissed when they have been surplus for a while, or at once if there are
// more than the limit, as when many blocked tasks go on to compute.
#pragma once

#include <cstddef>
#include <sinew/clock.hpp>

namespace sinew::detail {

class SchedulerState;
class Processor;

/// For the monitor.
class ThreadPolicy {
 public:
  explicit ThreadPolicy(SchedulerState& scheduler);

  /// After the monitor has noted which processors are stuck at `time`, and the Balancer
  /// has moved the tasks in their inboxes to their run queues.
  void tick(TimePoint time) noexcept;
  /// When the next tick is due although all processors are idle, or TimePoint::max().
  [[nodiscard]] TimePoint next_dismissal(TimePoint time) const noexcept;

 private:
  struct Load;

  [[nodiscard]] std::size_t working() const noexcept;
  [[nodiscard]] Load measure_load(TimePoint time) noexcept;
  void relieve_stuck(TimePoint time) noexcept;
  void serve_urgent_task(const Load& load, TimePoint time) noexcept;
  void dismiss_above_limit(std::size_t excess) noexcept;
  void dismiss_surplus(TimePoint time) noexcept;

  SchedulerState& scheduler_;
  /// The most processors that are not blocked. 0 if the scheduler can add none anyway.
  const std::size_t limit_;
  TimePoint needed_at_;  // when there was last no surplus
};

}  // namespace sinew::detail
