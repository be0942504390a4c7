// A *task registry* is where shutdown and dumps find parked tasks. A task joins the registry of the
// processor on which it first waits, and stays until it ends, so a task that never waits pays
// nothing.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

class TaskRegistry {
 public:
  explicit TaskRegistry(std::size_t processor_index) noexcept
      : processor_index_(static_cast<std::uint16_t>(processor_index)) {}

  /// A task adds and removes only itself.
  void add(TaskRecord& task) noexcept {
    task.registered = true;
    task.registry = processor_index_;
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

  /// For debuggers, which read the list while the process is stopped.
  [[nodiscard]] const Link<InTaskRegistry>& head() const noexcept SINEW_UNCHECKED_LOCKING {
    return tasks_;
  }

 private:
  const std::uint16_t processor_index_;
  Lock lock_;
  List<TaskRecord, InTaskRegistry> tasks_ SINEW_GUARDED_BY(lock_);
  /// The task that visit_next() came to last.
  Link<InTaskRegistry>* cursor_ SINEW_GUARDED_BY(lock_) = &tasks_;
};

}  // namespace sinew::detail
