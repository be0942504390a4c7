// The state that libtask's interface adds to each of Sinew's tasks, and to the process.
//
// Every task runs on the main thread, so nothing here has a lock. The only concurrent reader is the
// SIGQUIT handler, which walks `Program::tasks` forwards and reads each task's name and state. No
// task is ever cancelled, so no wait throws.
#pragma once

#include <task.h>

#include <array>
#include <csetjmp>
#include <sinew/task.hpp>

namespace sinew::libtask {

struct InProgram;

using Text = std::array<char, 256>;

/// The part of a task's state that is kept on its stack, so that its record stays small.
struct StackData {
  /// Where taskexit() jumps to.
  sigjmp_buf exit;
  /// What taskdata() points to.
  void* data;
  Text name;
  Text state;
};

/// The wait of a task that only another task can wake.
struct Blocking final : Operation {
  bool attempt() override { return !blocked; }
  bool enlist() noexcept override { return true; }
  void withdraw() noexcept override {}
  void result() const noexcept {}
  Awaited awaited() const noexcept override { return {.action = "for another task of task.h"}; }

  bool blocked = false;
};

}  // namespace sinew::libtask

struct Task : sinew::detail::TaskRecord, sinew::detail::Link<sinew::libtask::InProgram> {
  using TaskRecord::TaskRecord;

  void (*function)(void*) = nullptr;
  void* argument = nullptr;
  sinew::libtask::StackData* base = nullptr;  // null until it starts
  const char* state = "";                     // a literal, or base->state
  Task* next_waiting = nullptr;               // in a Tasklist
  sinew::libtask::Blocking blocking;
  /// What taskid() returns.
  unsigned number = 0;
  unsigned stack_bytes = 0;  // what needstack() lets it use
  int chosen = 0;            // the index of the Alt that woke it
  bool is_system = false;
};

namespace sinew::libtask {

using ::Task;  // and not sinew::Task

struct Program {
  detail::List<Task, InProgram> tasks;
  unsigned last_number = 0;
  int ordinary = 0;   // tasks that keep the process alive
  int unblocked = 0;  // tasks of either kind that are not in block()
  int status = 0;
  /// The original libtask would have started its I/O task by now. Programs can observe that,
  /// through task ids, taskyield() and anyready(), so it is imitated.
  bool has_io_task = false;
};

extern Program program;
extern const detail::TaskType kTaskType;

/// Runs `first` as task 1, and ends the process when only system tasks are left.
[[noreturn]] void run_program(void (*first)(void*), void* argument, unsigned stack_size);
/// The handler of SIGQUIT.
void list_tasks(int signal) noexcept;

/// Aborts, because task.h was used outside one of its tasks.
[[noreturn, gnu::cold]] void refuse_caller() noexcept;
/// For when every task is blocked. Ends the process, except where the original libtask would hang.
[[gnu::cold]] void report_stall() noexcept;

[[gnu::always_inline]] inline Task& running() noexcept {
  detail::Waiter* const waiter = detail::this_waiter();
  if (SINEW_RARELY(waiter == nullptr) || SINEW_RARELY(!waiter->is_task) ||
      SINEW_RARELY(static_cast<detail::TaskRecord*>(waiter)->type != &kTaskType)) {
    refuse_caller();
  }
  return *static_cast<Task*>(waiter);
}

/// Waits for wake().
[[gnu::always_inline]] inline void block(Task& self, const char* state) noexcept {
  self.state = state;
  self.blocking.blocked = true;
  if (--program.unblocked == 0) report_stall();
  detail::park_until_complete(self, self.blocking);
}

/// Puts a blocked task behind those that are ready. The caller keeps running.
[[gnu::always_inline]] inline void wake(Task& task) noexcept {
  task.blocking.blocked = false;
  ++program.unblocked;
  Wakeups wakeups;
  task.blocking.complete(wakeups);
}

/// Call this before each wait for a time or a descriptor.
inline void begin_io(const char* state) noexcept {
  running().state = state;
  if (!std::exchange(program.has_io_task, true)) ++program.last_number;
}

}  // namespace sinew::libtask
