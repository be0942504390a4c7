// Where shutdown finds parked tasks. A task joins the roster of the processor on which it first
// waits, and stays until it ends, so a task that never waits pays nothing.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

class Roster {
 public:
  /// A task adds and removes only itself.
  void add(TaskRecord& task) noexcept {
    task.enrolled = true;
    task.roster = this;
    const Locked locked(lock_);
    tasks_.push_back(task);
  }

  void remove(TaskRecord& task) noexcept {
    const Locked locked(lock_);
    decltype(tasks_)::remove(task);
  }

  /// No task can end while it is being visited.
  template <class Visit>
  void for_each(Visit visit) {
    const Locked locked(lock_);
    for (TaskRecord* task = tasks_.first(); task != nullptr; task = tasks_.after(*task)) {
      visit(*task);
    }
  }

  /// For debuggers.
  [[nodiscard]] const Link<InRoster>& head() const noexcept { return tasks_; }

 private:
  Lock lock_;
  List<TaskRecord, InRoster> tasks_;
};

}  // namespace sinew::detail
