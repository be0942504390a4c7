// Moves guards from stacks that have not run lately to those that are about to, when the process
// cannot afford one for each. That happens before Linux 6.13, beyond some 16,000 stacks.
//
// A task loses its guard under a lock that keeps it from running: its own while it is parked, or
// its run queue's while it is ready. Its Context is then marked with kNeedsGuard, so no fast path
// will switch to it, and the scheduler loop raises a guard first. Other tasks switch as fast as
// ever.
//
// Guards are taken from the tasks in task registries, first from those that joined, or got a guard
// back, longest ago. So a busy task loses its guard only once for every few thousand that are
// raised. A task that only yields joins a registry when it next passes through the scheduler loop.
// If too many have escaped that, guards run out, and then every switch goes through the loop.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// For its processor's own thread.
class GuardRecycler {
 public:
  explicit GuardRecycler(Processor& processor) noexcept : processor_(processor) {}

  /// Lowers other stacks' guards, if they are scarce, before one more is raised.
  void make_room() noexcept;
  /// For the running task, as it yields to the scheduler loop.
  void note_yield(TaskRecord& self) noexcept;
  /// Makes a task that is marked with kNeedsGuard resumable again. Throws std::system_error.
  void restore(TaskRecord& task);

 private:
  /// Lowers one guard, in a registry where more than `kept` tasks may have one.
  bool take_from_registries(std::size_t kept) noexcept;

  Processor& processor_;
  /// Takes the processors' registries in turn.
  std::size_t next_registry_ = 0;
};

}  // namespace sinew::detail
