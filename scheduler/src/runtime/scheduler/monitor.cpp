#include "core/monitor.hpp"

#include "core/core.hpp"
#include "dump/deadlock.hpp"
#include "dump/death.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// The slow tick is for processors that are idle whenever it looks, as in a control loop. It and
/// kStuckAfter together keep within the promised 10 ms.
constexpr Duration kTick = 1ms;
constexpr Duration kSlowTick = 4ms;
constexpr Duration kStuckAfter = 2500us;

}  // namespace

Monitor::Monitor(Core& core) : core_(core), balancer_(core), pool_(core) {}

void Monitor::stop() noexcept {
  state_ = kQuitting;
  futex_wake(&state_);
  thread_.join();
}

void Monitor::run() noexcept {
  std::uint64_t switches = 0;
  while (state_ != kQuitting && !process_is_dying) {
    const TimePoint time = steady_now();
    const bool busy = inspect(time);
    balancer_.tick(time);
    pool_.tick(time);
    blockage_.tick(core_, time);
    const std::uint64_t before = std::exchange(switches, 0);
    for (const Processor& processor : core_.processors()) switches += processor.glance().switches;
    if (busy || switches != before) {
      futex_wait(state_, kTicking, time + (busy ? kTick : kSlowTick));
    } else {
      lie_dormant(time);
    }
  }
}

void Monitor::lie_dormant(TimePoint time) noexcept {
  std::uint32_t expected = kTicking;
  if (!state_.compare_exchange_strong(expected, kDormant)) return;
  bool all_idle = true;
  bool has_alarms = false;
  for (Processor& processor : core_.processors()) {
    all_idle = all_idle && processor.attention().has(Attention::kIdle);
    has_alarms = has_alarms || processor.alarms().earliest() != TimePoint::max();
  }
  const auto sleep_until = [this](TimePoint deadline) {
    futex_wait(state_, kDormant, deadline);
    return state_ != kDormant;
  };
  if (all_idle) {
    const TimePoint next_dismissal = pool_.next_dismissal(time);
    if (next_dismissal != TimePoint::max() || has_alarms) {
      sleep_until(next_dismissal);
    } else {
      sleep_watching_for_deadlock(sleep_until);
    }
  }
  expected = kDormant;
  state_.compare_exchange_strong(expected, kTicking);
}

bool Monitor::inspect(TimePoint time) noexcept {
  bool busy = false;
  for (Processor& processor : core_.processors()) {
    TimePoint& heard_at = processor.observation.heard_at;
    Attention& attention = processor.attention();
    const bool flagged =
        attention.raise_if(Attention::kWatched, 0, Attention::kWatched | Attention::kIdle);
    const bool idle = !flagged && attention.has(Attention::kIdle);
    if (flagged || idle) heard_at = time;
    processor.stuck = time - heard_at >= kStuckAfter;
    busy = busy || !idle;
  }
  for (Processor& processor : core_.processors()) {
    if (processor.observation.heard_at == time) continue;
    processor.poll_as_visitor();
    if (processor.alarms().earliest() <= time) processor.alarms().ring_due(time);
    processor.return_credits();
  }
  return busy;
}

}  // namespace sinew::detail
