// The table of a program's threads. It has a *slot* for each thread name, which holds the name's
// mailbox, its waiters, and the thread that is running under it. The table also counts what Limits
// bounds.
//
// Only the program's threads use the table. They share a processor, so each call is atomic, and
// nothing can happen between an operation's attempt() and its enlist(). `lock` is only there
// because the wait queues require one. Slots are never removed, so references to them stay valid.
//
// A running thread is *blocked* while it is in a wait that only another thread can end. Whoever
// ends that wait clears the flag at once, without waiting for the thread to run. So the program is
// deadlocked exactly when some threads are running, all of those are blocked, and no thread
// lingers. A lingering thread (see Thread::linger()) has given up its name, but its handlers can
// still unblock others.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <sinew/script/program.hpp>
#include <sinew/task.hpp>

namespace sinew::script {

struct ThreadSlot {
  enum class State : std::uint8_t {
    unused,
    killed_before_start,  // its next start will be dropped
    running,
    finished,
  };

  /// The name, which is the slot's key in the table.
  const std::string* text = nullptr;
  State state = State::unused;
  /// How many threads have been started under this name. Each thread has its own generation.
  std::uint64_t generation = 0;
  Task<> task;  // while running
  bool blocked = false;
  /// While blocked: the slot that the thread joins, or null if it waits for a message.
  const ThreadSlot* awaited = nullptr;
  /// The lingering threads of this name, by their generation.
  std::map<std::uint64_t, Task<>> lingering;

  std::deque<Message> mailbox;
  WaitQueue receivers;
  WaitQueue joiners;
};

/// What a thread was doing when its program failed.
struct Activity {
  std::string doing;
  std::vector<std::string> place;
};

class ThreadTable {
 public:
  explicit ThreadTable(const Limits& limits) noexcept : limits_(limits) {}

  /// Finds a name's slot, and adds one if the name is new.
  ThreadSlot& operator[](std::string_view text);

  void check_room_for_thread() const;
  void mark_running(ThreadSlot& slot, Task<> task) noexcept;
  /// Also completes the joins that wait for this name.
  void mark_finished(ThreadSlot& slot) noexcept;
  /// Marks the slot finished, but keeps its thread's task for kill_lingering().
  void mark_lingering(ThreadSlot& slot);
  void end_lingering(ThreadSlot& slot, std::uint64_t generation) noexcept {
    lingering_ -= slot.lingering.erase(generation);
  }
  void kill_lingering(ThreadSlot& slot) noexcept;
  /// `awaited` is null for a message.
  void mark_blocked(ThreadSlot& slot, const ThreadSlot* awaited) noexcept;
  void mark_unblocked(ThreadSlot& slot) noexcept;
  void deliver(ThreadSlot& slot, Message message);
  /// The mailbox must not be empty.
  void take_message(ThreadSlot& slot, Message& into) noexcept {
    into = std::move(slot.mailbox.front());
    slot.mailbox.pop_front();
    --unread_;
  }

  /// The two that add throw std::length_error at their limits.
  void add_connection();
  void remove_connection() noexcept { --connections_; }
  void add_signal_task();
  void remove_signal_task() noexcept { --signal_tasks_; }
  /// Records a notice. Returns false if it has been given before, or too many have been.
  [[nodiscard]] bool add_notice(const std::string& line);

  [[nodiscard]] bool deadlocked() const noexcept {
    return blocked_ == running_ && running_ > 0 && lingering_ == 0;
  }
  /// Says what each blocked thread waits for, in one line for each.
  [[nodiscard]] std::vector<std::string> describe_waits() const;
  /// Adds what the threads were doing to the details of a failure or a deadlock.
  void add_activities(Outcome& outcome) const;

  Lock lock;
  std::multimap<std::string, Activity> activities;  // by thread name

 private:
  const Limits limits_;
  std::map<std::string, ThreadSlot, std::less<>> slots_;
  /// Counts over the whole program: of threads in each state, unread messages, and so on.
  std::size_t running_ = 0;
  std::size_t blocked_ = 0;
  std::size_t lingering_ = 0;
  std::size_t unread_ = 0;
  std::size_t connections_ = 0;
  std::size_t signal_tasks_ = 0;
  std::set<std::string> notices_;
};

}  // namespace sinew::script
