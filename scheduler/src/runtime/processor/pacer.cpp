#include "runtime/processor/pacer.hpp"

#include "runtime/scheduler/host_driver.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// How often a busy processor looks at its timers. A look costs under a hundredth of this.
constexpr Duration kMaintenancePeriod = 16us;
/// Limits the delay when tasks suddenly become slower, until the monitor's next tick.
constexpr std::uint32_t kLongestInterval = 4096;
/// The same where there is no monitor to end the delay.
constexpr std::uint32_t kLongestUnmonitoredInterval = 128;
constexpr Duration kLongestRunAhead = 1ms;
/// A task whose turns take this long computes, and woken tasks may overtake it.
constexpr Duration kShortestLongTurn = 500us;

/// Whether each switch has work to do that only the scheduler loop does.
bool needs_loop_at_every_switch(const SchedulerState& scheduler) noexcept {
  const bool host_is_waiting = scheduler.is_hosted() && !scheduler.host->has_settled();
  return host_is_waiting || scheduler.task_counter.closed() || is_listened_to() ||
         coro::guard_supply() == coro::GuardSupply::exhausted;
}

}  // namespace

void Pacer::update(const SchedulerState& scheduler, std::uint64_t switches) noexcept {
  make_due();
  if (scheduler.must_repeat()) return;

  const TimePoint time = steady_now();
  const auto elapsed = static_cast<std::uint64_t>((time - std::exchange(last_time_, time)).count());
  const std::uint64_t turns = switches - std::exchange(last_switches_, switches);
  if (run_aheads_left_ == kMostRunAheads) {
    running_ahead_since_ = time;
  } else if (time - running_ahead_since_ >= kLongestRunAhead) {
    run_aheads_left_ = 0;
  }
  if (needs_loop_at_every_switch(scheduler)) return;

  const std::uint64_t fitting =
      turns * static_cast<std::uint64_t>(kMaintenancePeriod.count()) / (elapsed + 1);
  const std::uint32_t longest = scheduler.monitor ? kLongestInterval : kLongestUnmonitoredInterval;
  poll_interval_ = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(fitting, 1, std::min(poll_interval_ * 4, longest)));
  due_at_ = switches + poll_interval_ + 1;  // the loop itself makes the first of those switches
}

bool Pacer::turns_are_long(std::uint64_t switches) const noexcept {
  return steady_now() - last_time_ >=
         static_cast<Duration::rep>(switches - last_switches_) * kShortestLongTurn;
}

}  // namespace sinew::detail
