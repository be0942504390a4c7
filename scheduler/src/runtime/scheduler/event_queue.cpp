#include "runtime/scheduler/event_queue.hpp"

#include <memory>
#include <sinew/cancel.hpp>
#include <sinew/task.hpp>

#include "runtime/scheduler/state.hpp"
#include "runtime/task/life.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

/// The dispatcher's wait for the next event. A post ends it with a retry.
class EventQueue::Taking final : public Operation {
 public:
  explicit Taking(EventQueue& queue) noexcept : queue_(queue) {}

  bool attempt() override {
    const Locked locked(queue_.lock);
    event_ = queue_.running_ = queue_.posted_.first();
    if (event_ == nullptr) return false;
    queue_.running_priority_ = event_->priority_;
    queue_.calling_ = true;
    return queue_.unpost(*event_);
  }
  bool enlist() noexcept override {
    const Locked locked(queue_.lock);
    return queue_.idle_ = queue_.posted_.first() == nullptr;
  }
  void withdraw() noexcept override {}
  [[nodiscard]] Event& result() const noexcept { return *event_; }
  Awaited awaited() const noexcept override { return {.action = "for an event to be posted"}; }

 private:
  EventQueue& queue_;
  Event* event_ = nullptr;
};

/// The wait of an Event's destructor for a call of its callback to end.
class EventQueue::AwaitingCall final : public QueuedOperation {
 public:
  AwaitingCall(EventQueue& queue, Event& event) noexcept
      : QueuedOperation(queue.lock, event.waiters_), queue_(queue), event_(event) {}

  bool attempt() override {
    Wakeups wakeups;
    const Locked locked(queue_.lock);
    if (queue_.unpost(event_)) queue_.follow_priority(wakeups);
    event_.closing_ = true;
    Dispatcher* const caller = as_dispatcher(this_waiter());
    if (caller != nullptr && caller->queue == &queue_ && queue_.event_of(*caller) == &event_) {
      event_.waiters_.complete_all(wakeups);
      queue_.event_of(*caller) = nullptr;
      return true;
    }
    return !queue_.is_running(event_);
  }
  bool enlist() noexcept override {
    return enlist_unless([this]()
                             SINEW_REQUIRES(queue_.lock) { return !queue_.is_running(event_); });
  }
  void result() const noexcept {}
  Awaited awaited() const noexcept override {
    return {.action = "for the callback of event", .object = &event_};
  }

 private:
  EventQueue& queue_;
  Event& event_;
};

EventQueue::EventQueue(SchedulerState& scheduler)
    : scheduler_(scheduler), dispatcher_(&make_dispatcher()) {}

TaskRecord& EventQueue::make_dispatcher() {
  const TaskOptions options{.name = "events"};
  TaskRecord& task = make_task<Detached>(&options, Dispatcher{.queue = this});
  task.scheduler = &scheduler_;
  task.is_task = task.movable = task.daemon = true;
  task.waiting = true;  // so that the first post starts it as later ones wake it
  return task;
}

EventQueue::Dispatcher* EventQueue::as_dispatcher(Waiter* waiter) noexcept {
  TaskRecord* const task = as_task(waiter);
  if (task == nullptr || task->type != &DispatcherRecord::kType) return nullptr;
  return &std::get<0>(static_cast<DispatcherRecord*>(task)->stored);
}

void EventQueue::reserve_stack() {
  if (stack_reserved_) return;
  coro::Stack stack(scheduler_.options.stack_size);
  const Locked locked(lock);
  if (!closed_ && !stack_reserved_) stack_ = std::move(stack);
  stack_reserved_ = true;
}

coro::Stack EventQueue::take_stack_for(const TaskRecord& task) noexcept {
  if (task.type != &DispatcherRecord::kType) return {};
  const Locked locked(lock);
  return std::move(stack_);
}

void EventQueue::release_dispatcher() noexcept {
  coro::Stack unused;  // the pool's mutex is not to be awaited under the lock
  const Locked locked(lock);
  unused = std::move(stack_);
  if (dispatcher_ != nullptr) release(*std::exchange(dispatcher_, nullptr));
}

void EventQueue::dispatch(Dispatcher& self) {
  auto& task = static_cast<TaskRecord&>(*this_waiter());
  this_processor()->tasks.add(task);
  while (!self.is_detached) {
    Event& event = wait(Taking(*this));
    // The next wait of a task that is in a registry, but not marked so, calls detach(). Waits test
    // that mark anyway, so this costs other tasks nothing.
    task.registered = false;
    try {
      event.call_(event.callback_.data());
    } catch (...) {
      task.registered = true;
      finish_call(self);
      throw;
    }
    task.registered = true;
    ++task.callback_count;
    if (finish_call(self) && !self.is_detached) yield();
  }
}

void EventQueue::detach(TaskRecord& dispatcher) noexcept {
  dispatcher.registered = true;
  const ErrnoKeeper keeper;
  coro::Stack stack;
  TaskRecord* spare = nullptr;  // the new dispatcher, and after the exchange the old one
  try {
    stack = coro::Stack(scheduler_.options.stack_size);
    spare = &make_dispatcher();
  } catch (const std::exception&) {
    return;
  }
  Wakeups wakeups;
  if (const Locked locked(lock); !closed_) {
    Dispatcher& self = *as_dispatcher(&dispatcher);
    self.is_detached = true;
    self.event = std::exchange(running_, nullptr);
    if (self.event != nullptr) {
      if (self.event->is_posted()) decltype(posted_)::remove(*self.event);
      self.event->detached_ = true;
    }
    if (std::exchange(is_inherited_, false)) end_inheritance(dispatcher, inherited_, wakeups);
    std::swap(dispatcher_, spare);
    stack_ = std::move(stack);
    calling_ = admitted_ = false;
    idle_ = true;
    if (posted_.first() != nullptr) wake_dispatcher(wakeups);
  }
  release(*spare);
}

bool EventQueue::finish_call(Dispatcher& dispatcher) noexcept {
  Wakeups wakeups;
  const Locked locked(lock);
  if (Event* const event = std::exchange(event_of(dispatcher), nullptr)) {
    ++event->calls_;
    event->waiters_.complete_all(wakeups);
    // Cancel the post here. Otherwise a callback that posts itself could be called again after the
    // event's destructor has returned.
    if (event->closing_ || closed_) unpost(*event);
    event->detached_ = false;
    if (dispatcher.is_detached && event->is_posted()) enqueue(*event, wakeups);
  }
  if (!dispatcher.is_detached) {
    calling_ = false;
    follow_priority(wakeups);
  }
  return posted_.first() != nullptr;
}

void EventQueue::follow_priority(Wakeups& wakeups) noexcept {
  if (closed_) return;
  const Event* const next = posted_.first();
  // The next event's priority is only inherited, so that the tasks that a callback starts get its
  // own event's priority.
  if (calling_ && next != nullptr && next->priority_ > running_priority_) {
    is_inherited_ = true;
    inherit_priority(*dispatcher_, inherited_, next->priority_, wakeups);
  } else if (std::exchange(is_inherited_, false)) {
    end_inheritance(*dispatcher_, inherited_, wakeups);
  }
  if (!calling_ && next != nullptr &&
      next->priority_ != dispatcher_->base_priority.load(std::memory_order_relaxed)) {
    set_base_priority(*dispatcher_, next->priority_, wakeups);
  }
}

void EventQueue::abandon_call_of(TaskRecord& exiting) noexcept {
  if (Dispatcher* const dispatcher = as_dispatcher(&exiting)) finish_call(*dispatcher);
}

std::optional<std::uint32_t> EventQueue::post(Event& event, Wakeups& wakeups) noexcept {
  const Locked locked(lock);
  if (closed_ || event.is_posted()) return std::nullopt;
  if (!event.detached_) enqueue(event, wakeups);
  return ++event.post_;
}

void EventQueue::enqueue(Event& event, Wakeups& wakeups) noexcept {
  posted_.push_back(event, event.priority_);
  wake_dispatcher(wakeups);
}

void EventQueue::wake_dispatcher(Wakeups& wakeups) noexcept {
  if (!admitted_) {
    admitted_ = scheduler_.task_counter.admit(true);  // it closes only after this queue has
    dispatcher_->id = reserve_task_ids(1);
    retain(*dispatcher_);
  }
  follow_priority(wakeups);
  if (std::exchange(idle_, false)) {
    const Locked dispatcher_locked(dispatcher_->lock);
    wakeups.claim(*dispatcher_, nullptr);
  }
}

bool EventQueue::unpost(Event& event) noexcept {
  if (!event.is_posted()) return false;
  ++event.post_;
  if (!event.detached_) decltype(posted_)::remove(event);
  return true;
}

bool EventQueue::cancel(Event& event, std::optional<std::uint32_t> post) noexcept {
  Wakeups wakeups;
  const Locked locked(lock);
  if (post.value_or(event.post_) != event.post_ || !unpost(event)) return false;
  follow_priority(wakeups);
  return true;
}

void EventQueue::set_priority(Event& event, std::uint8_t priority) noexcept {
  Wakeups wakeups;
  const Locked locked(lock);
  if (std::exchange(event.priority_, priority) == priority) return;
  if (!event.is_posted() || event.detached_) return;
  decltype(posted_)::remove(event);
  posted_.push_back(event, priority);
  follow_priority(wakeups);
}

void EventQueue::forget(Event& event) noexcept {
  if (scheduler_.is_from_parent_process()) return;
  AwaitingCall awaiting(*this, event);
  if (awaiting.attempt()) return;
  const Shield shield;
  wait(awaiting);
}

void EventQueue::close() noexcept {
  const Locked locked(lock);
  closed_ = true;
  while (Event* const event = posted_.first()) unpost(*event);
}

}  // namespace sinew::detail
