// Timed blocks, and the deadlines that they share with the children of scopes: see deadline.hpp.
#include "runtime/wait/deadline.hpp"

#include <exception>

#include "runtime/scheduler/state.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew {
namespace detail {
namespace {

/// Whether the waiter's timers fire on time even if it never parks.
bool timers_fire_on_time(Waiter& self) noexcept {
  const TaskRecord* const task = as_task(&self);
  return task != nullptr && (task->scheduler->monitor || task->scheduler->clock.is_virtual());
}

}  // namespace

Deadline::Deadline(TimePoint time, bool passed) : waiter_(current_waiter()) { start(time, passed); }

Deadline::Deadline(SharedDeadline& inherited) : waiter_(current_waiter()) {
  shared.store(&inherited, std::memory_order_relaxed);
  start(inherited.time, false);
  Wakeups wakeups;
  {
    const Locked locked(inherited.lock);
    inherited.members.push_back(*this);
    if (inherited.expired && !inherited.lifted) {
      inherited.has_cancelled_children = true;
      expire(wakeups);
    }
  }
  if (inherited.time <= now()) inherited.expire(wakeups);
}

[[gnu::always_inline]] inline void Deadline::start(TimePoint time, bool passed) noexcept {
  outer = std::exchange(waiter_.frames, this);
  uncaught = std::uncaught_exceptions();
  expired.store(passed, std::memory_order_relaxed);
  deadline = time;
  polled = !timers_fire_on_time(waiter_);
  if (passed || polled) waiter_.alert.store(true, std::memory_order_relaxed);
  if (!passed) set_timer(time);
}

Deadline::~Deadline() {
  clear_timer();
  if (SharedDeadline* const group = shared.load(std::memory_order_relaxed)) {
    shared.store(nullptr, std::memory_order_relaxed);
    const Locked locked(group->lock);
    unlink();
    if (own_shared_) group->lifted = true;
  }
  remove_from<CancelFrame>(waiter_.frames, *this, &CancelFrame::outer);
  if ((waiter_.locals != nullptr || waiter_.send_grace_used > 0) && has_expired(*this)) {
    note_end_of_interruption(waiter_);
  }
}

void Deadline::fire(Wakeups& wakeups) noexcept {
  SharedDeadline* const group = shared;
  group != nullptr ? group->expire(wakeups) : expire(wakeups);
}

void Deadline::expire(Wakeups& wakeups) noexcept {
  expired.store(true, std::memory_order_relaxed);
  alert(waiter_, wakeups);
}

void SharedDeadline::expire(Wakeups& wakeups) noexcept {
  const Locked locked(lock);
  if (lifted || std::exchange(expired, true)) return;
  for (Deadline* member = members.first(); member != nullptr; member = members.after(*member)) {
    if (member != members.first()) has_cancelled_children = true;
    member->expire(wakeups);
  }
}

bool Deadline::lift() noexcept {
  const bool is_outlived = own_shared_.use_count() > 1;
  const Locked locked(own_shared_->lock);
  own_shared_->lifted = true;
  return is_outlived && own_shared_->has_cancelled_children;
}

bool Deadline::is_sole_cause() const noexcept {
  return has_expired(*this) && !is_cancelled_inside(waiter_, outer, uncaught);
}

void Deadline::rethrow_unless_timeout() const {
  const bool follows = interrupted ? may_follow_from_cancellation()
                                   : has_expired(*this) && is_handling(typeid(TaskCancelled));
  if (!follows) throw;
  if (is_sole_cause()) return;
  note_interrupted(waiter_);
  throw Cancelled{};
}

std::shared_ptr<SharedDeadline> Deadline::share() {
  if (shared == nullptr) {
    own_shared_ = std::make_shared<SharedDeadline>(deadline);
    own_shared_->members.push_back(*this);
    shared = own_shared_.get();
  }
  return shared.load()->shared_from_this();
}

std::shared_ptr<SharedDeadline> share_deadline(Waiter& self) {
  const int uncaught = std::uncaught_exceptions();
  CancelFrame* earliest = nullptr;
  for (CancelFrame* frame = self.frames; frame != nullptr && !frame->shield; frame = frame->outer) {
    if (uncaught > frame->uncaught || !has_deadline(*frame)) continue;
    if (earliest == nullptr || frame->deadline <= earliest->deadline) earliest = frame;
  }
  return earliest != nullptr ? static_cast<Deadline*>(earliest)->share() : nullptr;
}

void take_expiry_for_cancellation(Waiter& self, const Deadline& inherited) noexcept {
  if (!has_expired(inherited)) return;
  Wakeups wakeups;  // the task is not waiting, but its followers may be
  cancel(self, CancelReason::deadline, wakeups);
  if (inherited.interrupted) self.interrupted = self.call_failed = true;
  if (inherited.cut_short) self.cut_short = true;
}

void cancel_if_stopping(Waiter& self) noexcept {
  if (self.is_task && static_cast<TaskRecord&>(self).scheduler->task_counter.closed_by_now()) {
    Wakeups none;  // the caller is not waiting
    cancel(self, CancelReason::shutdown, none);
  }
}

bool cut_blocks_short(Waiter& self, const SharedDeadline& deadline) noexcept {
  for (CancelFrame* frame = self.frames; frame != nullptr; frame = frame->outer) {
    if (frame->shared != &deadline) continue;
    frame->cut_short = true;
    return true;
  }
  return false;
}

}  // namespace detail

std::optional<TimePoint> current_deadline() noexcept {
  std::optional<TimePoint> earliest;
  // Returns false if it stopped at a Shield.
  const auto look_from = [&](const detail::CancelFrame* frame) {
    for (; frame != nullptr && !frame->shield; frame = frame->outer) {
      if (!has_deadline(*frame)) continue;
      earliest = std::min(frame->deadline, earliest.value_or(TimePoint::max()));
    }
    return frame == nullptr;
  };
  const detail::Waiter* const self = detail::this_waiter();
  if (self == nullptr || !look_from(self->frames)) return earliest;
  // Inside blocking(), the task's deadlines apply too, unless they are on a virtual or a host's
  // clock, which would mean nothing on this thread.
  const detail::TaskRecord* const client = self->is_task ? nullptr : detail::BlockingPool::client();
  if (client != nullptr && client->scheduler->clock.is_steady()) look_from(client->frames->outer);
  return earliest;
}

}  // namespace sinew
