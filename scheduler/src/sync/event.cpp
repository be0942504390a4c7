// Event, whose work is done by its scheduler's EventQueue.
#include <sinew/event.hpp>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew {

void Event::set_up(int priority) {
  set_priority(priority);
  scheduler_->events.reserve_stack();
}

Event::~Event() { scheduler_->events.forget(*this); }

bool Event::post() noexcept {
  Wakeups wakeups;
  return scheduler_->events.post(*this, wakeups).has_value();
}

bool Event::cancel() noexcept { return scheduler_->events.cancel(*this, std::nullopt); }

bool Event::posted() const noexcept {
  const Locked locked(scheduler_->events.lock);
  return is_posted();
}

bool Event::running() const noexcept {
  const Locked locked(scheduler_->events.lock);
  return scheduler_->events.is_running(*this);
}

int Event::priority() const noexcept {
  const Locked locked(scheduler_->events.lock);
  return priority_;
}

void Event::set_priority(int priority) {
  scheduler_->events.set_priority(*this, detail::checked_priority(priority));
}

Event::Waiting::Waiting(Event& event) noexcept
    : QueuedOperation(event.scheduler_->events.lock, event.waiters_), event_(&event) {
  const Locked locked(event.scheduler_->events.lock);
  calls_ = event.calls_;
}

bool Event::Waiting::attempt() {
  const Locked locked(event_->scheduler_->events.lock);
  return event_->calls_ != calls_;
}

bool Event::Waiting::enlist() noexcept {
  return enlist_unless([this] { return event_->calls_ != calls_; });
}

}  // namespace sinew
