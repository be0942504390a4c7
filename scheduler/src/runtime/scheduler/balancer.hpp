// Keeps priorities and fairness across busy processors. Idle ones steal work by themselves.
//
// Each processor runs its own tasks by priority and then in order, so a ready task waits too long
// only if something on its own processor holds it up while another processor goes on. At each tick
// the monitor asks a busy processor, the *taker*, to take tasks from a *source* if:
//
//   - the source may have tasks of a higher priority than the taker's. It takes those;
//   - the source is silent, and has the longer queue. It takes half the difference;
//   - the source's tasks have stood still, behind a stuck task or a higher priority, for as long as
//     a whole round took on the taker. It takes all that equal its own.
//
// Tasks are pulled, and run at once. Pushing them to the end of another queue would let a task lose
// its place again and again, when every processor has long turns and so is stuck now and then.
#pragma once

#include <cstddef>
#include <sinew/clock.hpp>

namespace sinew::detail {

class SchedulerState;

/// For the monitor.
class Balancer {
 public:
  explicit Balancer(SchedulerState& scheduler) noexcept : scheduler_(scheduler) {}

  /// After the monitor has noted which processors it has heard from at `time`.
  void tick(TimePoint time) noexcept;

 private:
  void observe(TimePoint time) noexcept;

  SchedulerState& scheduler_;
  std::size_t ticks_ = 0;  // turns the order of sources, so that none is always passed over
};

}  // namespace sinew::detail
