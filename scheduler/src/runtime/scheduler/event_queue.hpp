// A scheduler's posted events, and the daemon task that calls their callbacks: the *dispatcher*.
//
// The dispatcher has the priority of the event that it is calling or, if higher, of the next one,
// and yields between calls. So events compete with tasks through the ordinary run queue. It is made
// with the scheduler, so that posting never allocates, and counts as a live task from the first
// post.
//
// When a callback first waits, its dispatcher is *detached*: it finishes that one call and then
// ends, and a new dispatcher takes over the queue. An event that is posted during its own detached
// call joins the queue only when that call returns. If there is no memory for a new dispatcher, the
// old one stays.
//
// `lock` also guards the state of every Event of the scheduler.
#pragma once

#include <sinew/detail/task_record.hpp>
#include <sinew/event.hpp>

#include "runtime/processor/priority_list.hpp"

namespace sinew::detail {

class EventQueue {
 public:
  explicit EventQueue(SchedulerState& scheduler);
  EventQueue(const EventQueue&) = delete;
  EventQueue& operator=(const EventQueue&) = delete;
  ~EventQueue() { release_dispatcher(); }

  /// Sets a stack aside for the dispatcher, whose start must not fail. Throws if there is none.
  void reserve_stack();
  /// That stack, if the task is the dispatcher.
  [[nodiscard]] coro::Stack take_stack_for(const TaskRecord& task) noexcept;

  /// Returns the post's number, or nothing if the event was posted already or the queue is closed.
  std::optional<std::uint32_t> post(Event& event, Wakeups& wakeups) noexcept;
  /// Takes back the post with that number or, given none, the present post. Returns whether it did.
  bool cancel(Event& event, std::optional<std::uint32_t> post) noexcept;
  void set_priority(Event& event, std::uint8_t priority) noexcept;
  /// Cancels the event, and waits until the dispatcher has done with it.
  void forget(Event& event) noexcept;

  /// For a dispatcher whose callback is about to wait for the first time.
  void detach(TaskRecord& dispatcher) noexcept;

  /// Drops what is posted and refuses more. Comes before the dispatcher is cancelled.
  void close() noexcept;
  /// If the task that is in exit() is a dispatcher, its call counts as over.
  void abandon_call_of(TaskRecord& exiting) noexcept;
  /// Frees the dispatcher and its stack, once every task has ended.
  void release_dispatcher() noexcept;

  /// Whether the event's callback is being called.
  [[nodiscard]] bool is_running(const Event& event) const noexcept SINEW_REQUIRES(lock) {
    return running_ == &event || event.detached_;
  }

  Lock lock;

 private:
  class Taking;
  class AwaitingCall;

  /// A dispatcher's callable.
  struct Dispatcher {
    void operator()() { queue->dispatch(*this); }

    EventQueue* queue;
    bool is_detached = false;
    /// The event of its detached call, unless the callback has destroyed that.
    Event* event = nullptr;
  };
  using DispatcherRecord = TaskWithCall<Detached, std::tuple<Dispatcher>>;

  /// The waiter's callable if it is a dispatcher, and otherwise null.
  static Dispatcher* as_dispatcher(Waiter* waiter) noexcept;
  /// It sets the new task up without its lock, since no other thread can see it yet.
  TaskRecord& make_dispatcher() SINEW_UNCHECKED_LOCKING;
  /// The body of a dispatcher's task.
  void dispatch(Dispatcher& self);
  /// Records the end of a call, and wakes those who await it. Returns whether more events are
  /// posted.
  bool finish_call(Dispatcher& dispatcher) noexcept;
  /// Where the event that this dispatcher is calling is recorded.
  Event*& event_of(Dispatcher& dispatcher) noexcept SINEW_REQUIRES(lock) {
    return dispatcher.is_detached ? dispatcher.event : running_;
  }
  void enqueue(Event& event, Wakeups& wakeups) noexcept SINEW_REQUIRES(lock);
  void wake_dispatcher(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock);
  bool unpost(Event& event) noexcept SINEW_REQUIRES(lock);
  /// Gives the dispatcher the priority that the top of this file describes.
  void follow_priority(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock);

  SchedulerState& scheduler_;
  /// The dispatcher that serves the queue now.
  TaskRecord* dispatcher_ SINEW_GUARDED_BY(lock);
  /// Set aside for the dispatcher until it starts.
  coro::Stack stack_ SINEW_GUARDED_BY(lock);
  std::atomic<bool> stack_reserved_{false};
  PriorityList<Event, InEventQueue> posted_ SINEW_GUARDED_BY(lock);
  /// The event that it is calling, unless the callback has destroyed that.
  Event* running_ SINEW_GUARDED_BY(lock) = nullptr;
  /// It is in a call, even if the callback has destroyed its event.
  bool calling_ SINEW_GUARDED_BY(lock) = false;
  std::uint8_t running_priority_ SINEW_GUARDED_BY(lock) = 0;
  /// Through this it inherits the next event's priority during a call.
  InheritedPriority inherited_ SINEW_GUARDED_BY(lock);
  bool is_inherited_ SINEW_GUARDED_BY(lock) = false;
  /// It has been counted as a live task.
  bool admitted_ SINEW_GUARDED_BY(lock) = false;
  /// It is parked, so a post must wake it.
  bool idle_ SINEW_GUARDED_BY(lock) = true;
  bool closed_ SINEW_GUARDED_BY(lock) = false;
};

}  // namespace sinew::detail
