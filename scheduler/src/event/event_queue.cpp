#include "event/event_queue.hpp"

#include <memory>
#include <sinew/cancel.hpp>
#include <sinew/task.hpp>

#include "core/core.hpp"
#include "task/life.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {

/// The carrier's wait for the next event. A post ends it with a retry.
class EventQueue::Taking final : public Operation {
 public:
  explicit Taking(EventQueue& queue) noexcept : queue_(queue) {}

  bool attempt() override {
    const Locked locked(queue_.lock_);
    event_ = queue_.running_ = queue_.posted_.first();
    if (event_ == nullptr) return false;
    queue_.running_priority_ = event_->priority_;
    queue_.calling_ = true;
    return queue_.unpost(*event_);
  }
  bool enlist() noexcept override {
    const Locked locked(queue_.lock_);
    return queue_.idle_ = queue_.posted_.first() == nullptr;
  }
  void withdraw() noexcept override {}
  [[nodiscard]] Event& result() const noexcept { return *event_; }
  Awaited awaited() const noexcept override { return {.action = "for an event to be posted"}; }

 private:
  EventQueue& queue_;
  Event* event_ = nullptr;
};

/// A destructor's wait for a call to end.
class EventQueue::Outwaiting final : public QueuedOperation {
 public:
  Outwaiting(EventQueue& queue, Event& event) noexcept
      : QueuedOperation(queue.lock_, queue.destroyers_), queue_(queue), event_(event) {}

  bool attempt() override {
    Wakeups wakeups;
    const Locked locked(queue_.lock_);
    if (queue_.unpost(event_)) queue_.follow_priority(wakeups);
    if (queue_.is_running(event_) && this_waiter() == queue_.carrier_) {
      event_.waiters_.complete_all(wakeups);
      queue_.running_ = nullptr;
    }
    return !queue_.is_running(event_);
  }
  bool enlist() noexcept override {
    return enlist_unless([this] { return !queue_.is_running(event_); });
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for the callback of event", .object = &event_};
  }

 private:
  EventQueue& queue_;
  Event& event_;
};

EventQueue::EventQueue(Core& core) : core_(core) {
  const TaskOptions options{.name = "events"};
  carrier_ = &make_task<void>(&options, [this] { carry(); });
  carrier_->core = &core;
  carrier_->is_task = carrier_->movable = carrier_->daemon = true;
  carrier_->waiting = true;  // so that the first post starts it as later ones wake it
}

void EventQueue::reserve_stack() {
  if (stack_reserved_) return;
  coro::Stack stack(core_.options.stack_size);
  const Locked locked(lock_);
  if (!closed_ && !stack_reserved_) stack_ = std::move(stack);
  stack_reserved_ = true;
}

coro::Stack EventQueue::take_stack_for(const TaskRecord& task) noexcept {
  if (&task != carrier_) return {};
  const Locked locked(lock_);
  return std::move(stack_);
}

void EventQueue::release_carrier() noexcept {
  coro::Stack unused;  // the pool's mutex is not to be awaited under the lock
  const Locked locked(lock_);
  unused = std::move(stack_);
  if (carrier_ != nullptr) release(*std::exchange(carrier_, nullptr));
}

void EventQueue::carry() {
  while (true) {
    Event& event = wait(Taking(*this));
    try {
      event.call_(event.callback_.data());
    } catch (...) {
      finish_call();
      throw;
    }
    ++this_waiter()->errand;
    if (finish_call()) yield();
  }
}

bool EventQueue::finish_call() noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (Event* const event = std::exchange(running_, nullptr)) {
    ++event->calls_;
    event->waiters_.complete_all(wakeups);
    // Here, or a callback that posts itself could be called again before its destroyer has a turn.
    if (destroyers_.complete_first(wakeups) != nullptr) unpost(*event);
  }
  calling_ = false;
  follow_priority(wakeups);
  return posted_.first() != nullptr;
}

void EventQueue::follow_priority(Wakeups& wakeups) noexcept {
  if (closed_) return;
  const Event* const next = posted_.first();
  // Lent, so that the tasks that a callback starts inherit its own event's priority.
  if (calling_ && next != nullptr && next->priority_ > running_priority_) {
    lend(*carrier_, loan_, next->priority_, !std::exchange(lent_, true), wakeups);
  } else if (std::exchange(lent_, false)) {
    call_in(*carrier_, loan_, wakeups);
  }
  if (!calling_ && next != nullptr &&
      next->priority_ != carrier_->base_priority.load(std::memory_order_relaxed)) {
    set_base_priority(*carrier_, next->priority_, wakeups);
  }
}

void EventQueue::abandon_call_of(const TaskRecord& exiting) noexcept {
  if (&exiting == carrier_) finish_call();
}

std::optional<std::uint32_t> EventQueue::post(Event& event, Wakeups& wakeups) noexcept {
  const Locked locked(lock_);
  if (closed_ || event.is_posted()) return std::nullopt;
  if (!admitted_) {
    if (!core_.census.admit(true)) return std::nullopt;
    admitted_ = true;
    carrier_->id = reserve_task_ids(1);
    retain(*carrier_);
  }
  posted_.push_back(event, event.priority_);
  follow_priority(wakeups);
  if (std::exchange(idle_, false)) {
    const Locked carrier_locked(carrier_->lock);
    wakeups.claim(*carrier_, nullptr);
  }
  return ++event.post_;
}

bool EventQueue::unpost(Event& event) noexcept {
  if (!event.is_posted()) return false;
  ++event.post_;
  decltype(posted_)::remove(event);
  return true;
}

bool EventQueue::cancel(Event& event, std::optional<std::uint32_t> post) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (post.value_or(event.post_) != event.post_ || !unpost(event)) return false;
  follow_priority(wakeups);
  return true;
}

void EventQueue::set_priority(Event& event, std::uint8_t priority) noexcept {
  Wakeups wakeups;
  const Locked locked(lock_);
  if (std::exchange(event.priority_, priority) == priority || !event.is_posted()) return;
  decltype(posted_)::remove(event);
  posted_.push_back(event, priority);
  follow_priority(wakeups);
}

void EventQueue::forget(Event& event) noexcept {
  if (core_.is_from_parent_process()) return;
  Outwaiting outwaiting(*this, event);
  if (outwaiting.attempt()) return;
  const Shield shield;
  wait(outwaiting);
}

void EventQueue::close() noexcept {
  const Locked locked(lock_);
  closed_ = true;
  while (Event* const event = posted_.first()) unpost(*event);
}

}  // namespace sinew::detail
