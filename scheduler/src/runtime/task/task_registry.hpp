// Where shutdown finds parked tasks. A task joins the roster of the processor on which it first
// waits, and stays until it ends, so a task that never waits pays nothing.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

class TaskRegistry {
 public:
  /// A task adds and removes only itself.
  void add(TaskRecord& task) noexcept {
    task.enrolled = true;
    task.registry = this;
    const Locked locked(lock_);
    tasks_.push_back(task);
  }

  void remove(TaskRecord& task) noexcept {
    const Locked locked(lock_);
    if (cursor_ == &task) cursor_ = cursor_->previous;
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

  /// The same, one task for each call. After the last it returns false, and then begins again.
  template <class Visit>
  bool visit_next(Visit visit) {
    const Locked locked(lock_);
    cursor_ = cursor_->next;
    if (cursor_ != &tasks_) visit(static_cast<TaskRecord&>(*cursor_));
    return cursor_ != &tasks_;
  }

  /// For debuggers.
  [[nodiscard]] const Link<InTaskRegistry>& head() const noexcept { return tasks_; }

 private:
  Lock lock_;
  List<TaskRecord, InTaskRegistry> tasks_;
  Link<InTaskRegistry>* cursor_ = &tasks_;  // what visit_next() came to last
};

}  // namespace sinew::detail
