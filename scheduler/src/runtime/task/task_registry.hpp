// A *task registry* is where shutdown and dumps find parked tasks. A task joins the registry of the
// processor on which it first waits, and stays until it ends, so a task that never waits pays
// nothing.
//
// It is also where guards are taken from when they are scarce: see processor/guard_recycler.hpp.
// The tasks that have lost theirs come first in the list, and the others follow in the order in
// which they are to lose them.
#pragma once

#include <algorithm>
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
    append(task);
  }

  void remove(TaskRecord& task) noexcept {
    const Locked locked(lock_);
    unlink(task);
    --guarded_;
  }

  /// Offers tasks to `lower_guard(task)`, the oldest first, until that returns true. Returns false
  /// if that took too long, or if there are only `kept` that may still have a guard.
  template <class LowerGuard>
  bool take_guard(std::size_t kept, LowerGuard lower_guard) noexcept {
    constexpr std::size_t kMostOffers = 1024;
    const Locked locked(lock_);
    if (guarded_ <= kept) return false;
    for (std::size_t left = std::min(guarded_, kMostOffers); left > 0; --left) {
      auto& oldest = static_cast<TaskRecord&>(*last_unguarded_->next);
      --guarded_;
      if (lower_guard(oldest)) {
        last_unguarded_ = &oldest;
        return true;
      }
      unlink(oldest);
      append(oldest);
    }
    return false;
  }

  /// For a task whose guard take_guard() took, once it has another.
  void note_guard_raised(TaskRecord& task) noexcept {
    const Locked locked(lock_);
    if (last_unguarded_ == &task) last_unguarded_ = last_unguarded_->previous;
    unlink(task);
    append(task);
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
  void append(TaskRecord& task) noexcept SINEW_REQUIRES(lock_) {
    tasks_.push_back(task);
    ++guarded_;
  }
  void unlink(TaskRecord& task) noexcept SINEW_REQUIRES(lock_) {
    if (cursor_ == &task) cursor_ = cursor_->previous;
    decltype(tasks_)::remove(task);
  }

  const std::uint16_t processor_index_;
  Lock lock_;
  List<TaskRecord, InTaskRegistry> tasks_ SINEW_GUARDED_BY(lock_);
  /// The task that visit_next() came to last.
  Link<InTaskRegistry>* cursor_ SINEW_GUARDED_BY(lock_) = &tasks_;
  /// The last task that has lost its guard, and how many follow it. Some of those may have no
  /// stack, or a guard that cannot be taken.
  Link<InTaskRegistry>* last_unguarded_ SINEW_GUARDED_BY(lock_) = &tasks_;
  std::size_t guarded_ SINEW_GUARDED_BY(lock_) = 0;
};

}  // namespace sinew::detail
