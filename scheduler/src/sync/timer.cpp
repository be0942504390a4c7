// Timer. Every Timer of a scheduler is in its first processor's timer queue, so one lock orders all
// calls on a timer, whichever threads make them.
#include <sinew/timer.hpp>

#include "runtime/scheduler/state.hpp"

namespace sinew {

using detail::TimerQueue;

Timer::~Timer() {
  if (scheduler_->is_from_parent_process()) return;
  {
    const Locked locked(timers().lock);
    closing_ = true;  // a callback that is under way may try to start it again
  }
  cancel();
  own_.reset();
}

TimerQueue& Timer::timers() const noexcept { return scheduler_->processors[0].timers; }

void Timer::start_at(TimePoint deadline) noexcept {
  detail::Processor& keeper = scheduler_->processors[0];
  const bool local = detail::this_processor() == &keeper;
  // The callback may run, and destroy the timer and then the scheduler, once the lock is free.
  std::optional<detail::SchedulerReference> keep_alive;
  if (!local) keep_alive.emplace(*scheduler_);
  {
    const Locked locked(timers().lock);
    if (closing_) return;
    take_back();
    const bool becomes_earliest = deadline < timers().earliest();
    timers().insert(*this, deadline);
    if (!becomes_earliest || local) return;
  }
  keeper.flags.raise(detail::ProcessorFlags::kMaintenance);
}

void Timer::start(AnyDuration length) noexcept { start_at(later(scheduler_->clock.now(), length)); }

bool Timer::take_back() noexcept {
  const std::optional<std::uint32_t> post = std::exchange(post_, std::nullopt);
  return timers().remove(*this) || (post && scheduler_->events.cancel(event_, post));
}

bool Timer::cancel() noexcept {
  const Locked locked(timers().lock);
  return take_back();
}

std::optional<TimePoint> Timer::deadline() const noexcept {
  const Locked locked(timers().lock);
  return timers().deadline_of(*this);
}

void Timer::fire(Wakeups& wakeups) noexcept { post_ = scheduler_->events.post(event_, wakeups); }

}  // namespace sinew
