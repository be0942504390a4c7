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
/// Long enough that a task which blocks again and again does not cost a new thread each time.
constexpr Duration kRetireAfter = 100ms;
/// For each tick: as many as a processor could run in one.
constexpr std::size_t kLargestRelief = 4096;

bool is_working(Processor& processor) noexcept {
  return !processor.stuck && !processor.attention().has(Attention::kDismissed);
}

}  // namespace

Monitor::Monitor(Core& core) : core_(core), heard_at_(core.options.max_processors) {}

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
    dismiss_surplus(time);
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
    const bool has_surplus = working() > core_.options.processors;
    if (has_surplus || has_alarms) {
      sleep_until(has_surplus ? time + kRetireAfter : TimePoint::max());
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
    TimePoint& heard_at = heard_at_[processor.index()];
    Attention& attention = processor.attention();
    const bool flagged =
        attention.raise_if(Attention::kWatched, 0, Attention::kWatched | Attention::kIdle);
    const bool idle = !flagged && attention.has(Attention::kIdle);
    if (flagged || idle) heard_at = time;
    processor.stuck = time - heard_at >= kStuckAfter;
    busy = busy || !idle;
  }
  for (Processor& processor : core_.processors()) {
    if (heard_at_[processor.index()] == time) continue;
    processor.poll_as_visitor();
    if (processor.alarms().earliest() <= time) processor.alarms().ring_due(time);
    processor.return_credits();
  }
  for (Processor& processor : core_.processors()) {
    if (processor.attention().has(Attention::kIdle) || processor.glance().waiting == 0) continue;
    if (processor.stuck) {
      relieve(processor);
    } else {
      core_.idlers.offer_work();
    }
  }
  return busy;
}

std::size_t Monitor::working() const noexcept {
  std::size_t count = 0;
  for (Processor& processor : core_.processors()) count += is_working(processor) ? 1U : 0U;
  return count;
}

void Monitor::relieve(Processor& stuck) noexcept {
  stuck.collect_inbox();  // which may hold only pinned tasks
  if (stuck.glance().waiting == 0) return;
  if (working() < core_.options.processors) core_.add_processor();
  if (working() == 0) return;

  TaskList tasks;
  stuck.surrender(kLargestRelief, false, tasks);
  drain(tasks, [&](TaskRecord& task) {
    Processor* target = nullptr;
    do {
      target = &core_.processor(++next_target_ % core_.processor_count());
    } while (!is_working(*target));
    target->send(task);
  });
}

void Monitor::dismiss_surplus(TimePoint time) noexcept {
  for (Processor& processor : core_.processors()) {
    // One that stayed for its alarms is not told when they are cleared.
    if (!processor.may_retire() || processor.alarms().earliest() != TimePoint::max()) continue;
    processor.attention().raise_if(Attention::kTick, Attention::kDismissed, Attention::kRetired);
  }
  std::size_t count = working();
  if (count <= core_.options.processors) needed_at_ = time;
  if (time - needed_at_ < kRetireAfter) return;
  for (std::size_t index = core_.processor_count(); count > core_.options.processors;) {
    Processor& processor = core_.processor(--index);
    if (!is_working(processor)) continue;
    processor.attention().raise(Attention::kDismissed | Attention::kTick);
    --count;
  }
}

}  // namespace sinew::detail
