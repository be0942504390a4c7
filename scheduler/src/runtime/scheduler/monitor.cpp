#include "runtime/scheduler/monitor.hpp"

#include "platform/fatal.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// The slow tick is for when every processor is idle at each look, yet tasks run in between, as in
/// a control loop. A slow tick and kStuckAfter together keep within the 10 ms that the manual
/// promises. So do two slow ticks, which is the longest that it takes to find a stuck processor on
/// a single core.
constexpr Duration kTick = 1ms;
constexpr Duration kSlowTick = 4ms;
constexpr Duration kStuckAfter = 2500us;

}  // namespace

Monitor::Monitor(SchedulerState& scheduler)
    : scheduler_(scheduler), balancer_(scheduler), threads_(scheduler) {}

void Monitor::stop() noexcept {
  state_ = kQuitting;
  futex_wake(&state_);
  thread_.join();
}

void Monitor::run() noexcept {
  std::uint64_t switches = 0;
  while (state_ != kQuitting && !process_is_dying) {
    const TimePoint time = steady_now();
    const std::size_t busy = inspect(time);
    balancer_.tick(time);
    threads_.tick(time);
    observer::monitor_ticked(scheduler_, time);
    const std::uint64_t before = std::exchange(switches, 0);
    for (const Processor& processor : scheduler_.processors) switches += processor.load().switches;
    if (busy > 0 || switches != before) {
      const bool is_quick = busy > (has_several_cores() ? 0U : 1U);
      futex_wait(state_, kTicking, time + (is_quick ? kTick : kSlowTick));
    } else {
      lie_dormant(time);
    }
  }
}

void Monitor::lie_dormant(TimePoint time) noexcept {
  std::uint32_t expected = kTicking;
  if (!state_.compare_exchange_strong(expected, kDormant)) return;
  bool all_idle = true;
  bool has_timers = false;
  for (Processor& processor : scheduler_.processors) {
    all_idle = all_idle && processor.flags.has(ProcessorFlags::kIdle);
    has_timers = has_timers || processor.timers.earliest() != TimePoint::max();
  }
  const auto sleep_until = [this](TimePoint deadline) {
    futex_wait(state_, kDormant, deadline);
    return state_ != kDormant;
  };
  if (all_idle) {
    const TimePoint next_dismissal = threads_.next_dismissal(time);
    if (next_dismissal != TimePoint::max() || has_timers) {
      sleep_until(next_dismissal);
    } else {
      observer::sleep_watching_for_deadlock(sleep_until);
    }
  }
  expected = kDormant;
  state_.compare_exchange_strong(expected, kTicking);
}

std::size_t Monitor::inspect(TimePoint time) noexcept {
  std::size_t busy = 0;
  for (Processor& processor : scheduler_.processors) {
    TimePoint& heard_at = processor.observation.heard_at;
    ProcessorFlags& flags = processor.flags;
    const bool flagged = flags.raise_if(ProcessorFlags::kHeartbeat, 0,
                                        ProcessorFlags::kHeartbeat | ProcessorFlags::kIdle);
    const bool idle = !flagged && flags.has(ProcessorFlags::kIdle);
    if (flagged || idle) heard_at = time;
    processor.stuck = time - heard_at >= kStuckAfter;
    if (!idle) ++busy;
  }
  for (Processor& processor : scheduler_.processors) {
    if (processor.observation.heard_at == time) continue;
    if (const Reactor* const reactor = processor.flags.reactor()) reactor->poll_for_owner();
    if (processor.timers.earliest() <= time) processor.timers.fire_due(time);
    processor.release_slots();
  }
  return busy;
}

}  // namespace sinew::detail
