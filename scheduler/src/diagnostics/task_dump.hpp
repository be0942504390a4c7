// A *task dump* holds a *snapshot* of each task: its state, its waits and its backtrace. The tasks
// keep running while it is taken, so the snapshots are not all from one moment.
//
// Each task is first given a reference, under the lock of the task registry or run queue where it
// is found, and is then inspected alone. A waiting task stays parked while its own lock is held,
// and a ready one while its run queue's is, so its operations and its stack can be read. A running
// task records its own backtrace, in a signal handler.
#pragma once

#include <memory>
#include <set>
#include <sinew/detail/task_record.hpp>
#include <string>
#include <vector>

#include "diagnostics/backtrace_formatter.hpp"
#include "runtime/scheduler/processor_registry.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

struct TaskSnapshot {
  enum class State : std::uint8_t { running, ready, unstarted, waiting };
  struct Wait {
    std::string words;
    /// What the wait depends on, or null: see wait_graph.hpp.
    const void* holder;
    /// True if the holder owns what is awaited, as with a mutex. False if it is itself what is
    /// awaited: a task or a scope.
    bool is_held;
  };

  TaskRecord* task;
  State state = State::ready;
  int priority = 0;
  /// It is a stackless task that has paused, so its backtrace is its chain of coroutines.
  bool is_paused = false;
  const Backtrace* backtrace = nullptr;
  /// The waits without their objects, by which tasks are grouped. Null unless it is waiting.
  const std::string* kind_of_wait = nullptr;
  /// The first few of the `wait_count` operations that it is waiting for.
  std::vector<Wait> waits{};
  std::size_t wait_count = 0;
  bool may_end_by_itself = false;  // its wait needs no other task or thread
};

class TaskDump {
 public:
  /// Leaves out the task `except`, which may be null. If `only` is given, tasks of other schedulers
  /// are left out too.
  TaskDump(const ProcessorRegistry& processors, const TaskRecord* except,
           const SchedulerState* only = nullptr);

  /// In order of the tasks' ids. Equal backtraces are stored once, as are equal kinds of wait, so
  /// they can be compared by address.
  [[nodiscard]] const std::vector<TaskSnapshot>& snapshots() const noexcept { return snapshots_; }
  [[nodiscard]] const TaskRecord* excluded() const noexcept { return excluded_; }

 private:
  class Inspector;
  struct Release {
    void operator()(TaskRecord* task) const noexcept { release(*task); }
  };

  void find_tasks(const ProcessorRegistry& processors, const SchedulerState* only);

  const TaskRecord* excluded_;
  std::vector<std::unique_ptr<TaskRecord, Release>> references_;  // keep the records in memory
  std::vector<TaskSnapshot> snapshots_;
  std::set<Backtrace> backtraces_;
  std::set<std::string> kinds_of_wait_;
};

}  // namespace sinew::detail
