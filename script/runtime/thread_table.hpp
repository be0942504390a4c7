// The names of a program's threads, and what belongs to each.
//
// Only the program's threads use the roster. They share a processor, so each call is atomic and
// nothing comes between an operation's attempt() and its enlist(). The lock is for the wait queues
// alone. Names are never removed, so references to them last.
//
// A running thread is *stuck* while it is in a wait that only another thread can end. Whoever ends
// that wait clears the mark, without waiting for the thread to run. So the program is deadlocked
// exactly when some threads run, all of them are stuck, and none lingers: a thread that lingers has
// given its name up, but its handlers can still do anything.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <sinew/script/program.hpp>
#include <sinew/task.hpp>

namespace sinew::script {

struct Name {
  enum class State : std::uint8_t {
    unused,
    doomed,  // killed before its first start
    running,
    finished,
  };

  const std::string* text = nullptr;
  State state = State::unused;
  std::uint64_t starts = 0;
  Task<> task;  // while running
  bool stuck = false;
  const Name* awaited = nullptr;              // while stuck; null for a message
  std::map<std::uint64_t, Task<>> lingerers;  // by their number among its starts

  std::deque<Message> mailbox;
  WaitQueue receivers;
  WaitQueue joiners;
};

/// What a thread was doing when its program failed.
struct Testimony {
  std::string doing;
  std::vector<std::string> place;
};

class Roster {
 public:
  explicit Roster(const Limits& limits) noexcept : limits_(limits) {}

  /// Adds the name if it is new.
  Name& operator[](std::string_view text);

  void check_room_for_thread() const;
  void mark_running(Name& name, Task<> task) noexcept;
  /// Ends the waits of those who join it.
  void mark_finished(Name& name) noexcept;
  /// Marks it finished, but keeps its thread for kill_lingerers().
  void mark_lingering(Name& name);
  void end_lingering(Name& name, std::uint64_t start) noexcept {
    lingering_ -= name.lingerers.erase(start);
  }
  void kill_lingerers(Name& name) noexcept;
  /// `awaited` is null for a message.
  void mark_stuck(Name& name, const Name* awaited) noexcept;
  void mark_unstuck(Name& name) noexcept;
  void deliver(Name& name, Message message);
  /// The mailbox must not be empty.
  void collect(Name& name, Message& into) noexcept {
    into = std::move(name.mailbox.front());
    name.mailbox.pop_front();
    --unread_;
  }

  /// These throw at their limits.
  void add_connection();
  void remove_connection() noexcept { --connections_; }
  void add_assistant();
  void remove_assistant() noexcept { --assistants_; }
  /// Whether the remark is new, and there is room for it.
  [[nodiscard]] bool add_notice(const std::string& line);

  [[nodiscard]] bool deadlocked() const noexcept {
    return stuck_ == running_ && running_ > 0 && lingering_ == 0;
  }
  /// Who waits for what, a line to a thread.
  [[nodiscard]] std::vector<std::string> describe_waits() const;
  /// Adds the testimonies to the details of a failure or a deadlock.
  void add_testimonies(Outcome& outcome) const;

  Lock lock;
  std::multimap<std::string, Testimony> testimonies;  // by thread

 private:
  const Limits limits_;
  std::map<std::string, Name, std::less<>> names_;
  std::size_t running_ = 0;
  std::size_t stuck_ = 0;
  std::size_t lingering_ = 0;
  std::size_t unread_ = 0;
  std::size_t connections_ = 0;
  std::size_t assistants_ = 0;
  std::set<std::string> notices_;
};

}  // namespace sinew::script
