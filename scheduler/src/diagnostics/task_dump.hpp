// A look at every task, taken while they go on.
//
// Each task is first given a reference, under the lock of the roster or the queue where it is
// found, and then examined alone. A waiting task stays parked while its own lock is held, and a
// ready one while its queue's is, so its operations and its stack can be read. A running one
// traces itself, in a signal handler. The dump as a whole is therefore not of one moment.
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
    const void* holder;
    bool is_held;  // or else the holder is itself what is awaited: a task or a scope
  };

  TaskRecord* task;
  State state = State::ready;
  int priority = 0;
  const Backtrace* backtrace = nullptr;
  const std::string* kind_of_wait = nullptr;
  std::vector<Wait> waits{};  // the first few
  std::size_t wait_count = 0;
  bool may_end_by_itself = false;  // its wait needs no other task or thread
};

class TaskDump {
 public:
  /// Leaves out `except`, which may be null. With `only`, it has just that scheduler's tasks.
  TaskDump(const ProcessorRegistry& processors, const TaskRecord* except,
           const SchedulerState* only = nullptr);

  /// In order of their ids. Equal backtraces, and equal kinds of wait, have equal addresses.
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
