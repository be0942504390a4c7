// A scheduler's posted events, and the daemon task, the *carrier*, that calls them.
//
// The carrier has the priority of the event that it is calling or, if higher, of the next one, and
// yields between calls. So events compete with tasks through the ordinary run queue. It is made
// with the scheduler, so that posting never allocates, and admitted at the first post.
//
// `lock_` guards this queue and the state of every Event in it.
#pragma once

#include <sinew/detail/task_record.hpp>
#include <sinew/event.hpp>

#include "processor/priority_list.hpp"

namespace sinew::detail {

class EventQueue {
 public:
  explicit EventQueue(Core& core);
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

  /// Drops what is posted and refuses more. Comes before the carrier is cancelled.
  void close() noexcept;
  /// If the task that is in exit() is the carrier, its call counts as over.
  void abandon_call_of(const TaskRecord& exiting) noexcept;
  /// For when every task has ended.
  void release_carrier() noexcept;

  Lock& lock() noexcept { return lock_; }
  /// Needs the lock.
  [[nodiscard]] bool is_running(const Event& event) const noexcept { return running_ == &event; }

 private:
  class Taking;
  class Outwaiting;

  void carry();
  /// Returns whether more are posted.
  bool finish_call() noexcept;
  bool unpost(Event& event) noexcept;
  void follow_priority(Wakeups& wakeups) noexcept;

  Core& core_;
  TaskRecord* carrier_;
  Lock lock_;
  coro::Stack stack_;
  std::atomic<bool> stack_reserved_{false};
  PriorityList<Event, InEventQueue> posted_;
  Event* running_ = nullptr;
  bool calling_ = false;  // also once the callback has destroyed its event
  std::uint8_t running_priority_ = 0;
  Loan loan_;
  bool lent_ = false;
  WaitQueue destroyers_;
  bool admitted_ = false;
  bool idle_ = true;  // the carrier has to be woken
  bool closed_ = false;
};

}  // namespace sinew::detail
