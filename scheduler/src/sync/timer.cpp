// Every timer of a scheduler is on its first processor's alarm queue, so one lock orders all calls
// on a timer, whichever threads make them.
#include <sinew/timer.hpp>

#include "core/core.hpp"

namespace sinew {

using detail::AlarmQueue;

Timer::~Timer() {
  if (core_->is_from_parent_process()) return;
  {
    const Locked locked(alarms().lock());
    closing_ = true;  // a callback that is under way may try to start it again
  }
  cancel();
  own_.reset();
}

AlarmQueue& Timer::alarms() const noexcept { return core_->processor(0).alarms(); }

void Timer::start_at(TimePoint deadline) noexcept {
  detail::Processor& keeper = core_->processor(0);
  const bool local = detail::this_processor() == &keeper;
  // The callback may run, and destroy the timer and then the scheduler, once the lock is free.
  std::optional<detail::CoreReference> keep_alive;
  if (!local) keep_alive.emplace(*core_);
  {
    const Locked locked(alarms().lock());
    if (closing_) return;
    take_back();
    const bool becomes_earliest = deadline < alarms().earliest();
    alarms().insert(*this, deadline);
    if (!becomes_earliest || local) return;
  }
  keeper.attention().raise(detail::Attention::kTick);
}

void Timer::start(AnyDuration length) noexcept { start_at(later(core_->clock.now(), length)); }

bool Timer::take_back() noexcept {
  const std::optional<std::uint32_t> post = std::exchange(post_, std::nullopt);
  return alarms().remove(*this) || (post && core_->events.cancel(event_, post));
}

bool Timer::cancel() noexcept {
  const Locked locked(alarms().lock());
  return take_back();
}

std::optional<TimePoint> Timer::deadline() const noexcept {
  const Locked locked(alarms().lock());
  if (!AlarmQueue::is_set(*this)) return std::nullopt;
  return AlarmQueue::deadline(*this);
}

void Timer::ring(Wakeups& wakeups) noexcept { post_ = core_->events.post(event_, wakeups); }

}  // namespace sinew
