// A scheduler's posted events, and the daemon task, the *carrier*, that calls them.
//
// The carrier has the priority of the event that it is calling or, if higher, of the next one, and
// yields between calls. So events compete with tasks through the ordinary run queue. It is made
// with the scheduler, so that posting never allocates, and admitted at the first post.
//
// When a callback first waits, its carrier is *detached*: it keeps that one call and then ends, and
// a new carrier takes over the queue. An event that is posted during its own detached call joins
// the queue only when that call returns. If there is no memory for a new carrier, the old one
// stays.
//
// `lock_` guards this queue and the state of every Event in it.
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
  ~EventQueue() { release_carrier(); }

  /// Sets a stack aside for the carrier, whose start must not fail. Throws if there is none.
  void reserve_stack();
  /// That stack, if the task is the carrier.
  [[nodiscard]] coro::Stack take_stack_for(const TaskRecord& task) noexcept;

  /// Gives the number of the post, if it made one.
  std::optional<std::uint32_t> post(Event& event, Wakeups& wakeups) noexcept;
  /// Takes back the post with that number, or with none whichever there is.
  bool cancel(Event& event, std::optional<std::uint32_t> post) noexcept;
  void set_priority(Event& event, std::uint8_t priority) noexcept;
  /// Cancels the event, and waits until the carrier has done with it.
  void forget(Event& event) noexcept;

  /// For a carrier whose callback is about to wait for the first time.
  void detach(TaskRecord& carrier) noexcept;

  /// Drops what is posted and refuses more. Comes before the carrier is cancelled.
  void close() noexcept;
  /// If the task that is in exit() is a carrier, its call counts as over.
  void abandon_call_of(TaskRecord& exiting) noexcept;
  /// For when every task has ended.
  void release_carrier() noexcept;

  Lock& lock() noexcept { return lock_; }
  /// Needs the lock.
  [[nodiscard]] bool is_running(const Event& event) const noexcept {
    return running_ == &event || event.detached_;
  }

 private:
  class Taking;
  class Outwaiting;

  /// A carrier's callable.
  struct Carrier {
    void operator()() { queue->carry(*this); }

    EventQueue* queue;
    bool is_detached = false;
    Event* event = nullptr;  // of its detached call, unless the callback has destroyed that
  };
  using CarrierRecord = TaskWithCall<void, std::tuple<Carrier>>;

  /// Null for any other task or thread.
  static Carrier* as_carrier(Waiter* waiter) noexcept;
  TaskRecord& make_carrier();
  void carry(Carrier& self);
  /// Returns whether more are posted.
  bool finish_call(Carrier& carrier) noexcept;
  /// The rest need the lock.
  Event*& event_of(Carrier& carrier) noexcept {
    return carrier.is_detached ? carrier.event : running_;
  }
  void enqueue(Event& event, Wakeups& wakeups) noexcept;
  void wake_carrier(Wakeups& wakeups) noexcept;
  bool unpost(Event& event) noexcept;
  void follow_priority(Wakeups& wakeups) noexcept;

  SchedulerState& scheduler_;
  TaskRecord* carrier_;  // the one that serves the queue
  Lock lock_;
  coro::Stack stack_;
  std::atomic<bool> stack_reserved_{false};
  PriorityList<Event, InEventQueue> posted_;
  Event* running_ = nullptr;
  bool calling_ = false;  // also once the callback has destroyed its event
  std::uint8_t running_priority_ = 0;
  InheritedPriority loan_;
  bool lent_ = false;
  bool admitted_ = false;
  bool idle_ = true;  // the carrier has to be woken
  bool closed_ = false;
};

}  // namespace sinew::detail
