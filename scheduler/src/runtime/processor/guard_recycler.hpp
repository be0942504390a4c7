// Moves guards from stacks that have not run lately to those that are about to, when the process
// cannot afford one for each. That happens before Linux 6.13, beyond some 16,000 stacks.
//
// A task loses its guard under a lock that keeps it from running: its own while it is parked, or
// its run queue's while it is ready. Its Context is then marked with kNeedsGuard, so no fast path
// will switch to it, and the scheduler loop raises a guard first. Other tasks switch as fast as
// ever.
//
// Guards are taken in the order in which they were raised. So a busy task loses its guard only once
// for every few thousand that are raised for others.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// For its processor's scheduler loop.
class GuardRecycler {
 public:
  explicit GuardRecycler(Processor& processor) noexcept : processor_(processor) {}

  /// Lowers other stacks' guards, if they are scarce, before one more is raised.
  void make_room() noexcept;
  /// Makes a task that is marked with kNeedsGuard resumable again. Throws std::system_error.
  void restore(TaskRecord& task);

 private:
  /// Each lowers one guard, unless that would leave fewer than `kept` tasks in the place where it
  /// looks. Only tasks that have waited are in registries, so the second is for those that yield.
  bool take_from_registries(std::size_t kept) noexcept;
  bool take_from_run_queue(std::size_t kept) noexcept;

  Processor& processor_;
  /// Takes the processors' registries in turn.
  std::size_t next_registry_ = 0;
};

}  // namespace sinew::detail
