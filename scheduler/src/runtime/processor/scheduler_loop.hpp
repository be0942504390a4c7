// A processor's scheduler loop, which runs on its thread's own stack between tasks.
//
// Tasks usually switch straight to one another (switch.hpp). They switch to this loop when anything
// more is needed: there is no next task, the cache has no stack for it, or *maintenance* is due.
// Maintenance reads the inbox, fires timers, polls descriptors and collects ended tasks.
#pragma once

#include <sinew/detail/task_record.hpp>

#include "platform/relaxed.hpp"

namespace sinew::detail {

/// For its processor's own thread.
class SchedulerLoop {
 public:
  SchedulerLoop(Processor& processor, std::uint64_t seed) noexcept;

  /// The whole life of a processor's own thread.
  void run() noexcept;
  /// One round of a hosted processor. Returns whether tasks are still ready.
  bool run_round() noexcept;

  /// For the running task, which the run queue no longer counts as running: switches to the loop.
  void enter(TaskRecord& self, bool to_wait) noexcept;
  /// What enter() records before it switches. A task that pauses calls it by itself.
  void note_end_of_turn(TaskRecord& self, bool to_wait) noexcept;
  /// The same for one that has ended.
  [[noreturn]] void enter_for_good() noexcept;

  /// Does what must not be left undone while the processor has nothing to run.
  void wind_down() noexcept;
  /// Makes the calling task, which is in exit(), a plain thread, so that another can run the loop.
  void abandon() noexcept;

  /// The priority of the last task that the loop has dispatched. Any thread may ask.
  [[nodiscard]] std::uint8_t recent_priority() const noexcept { return recent_priority_.get(); }

 private:
  class Attachment;

  /// Runs tasks until one switches back to the loop. Returns false if there is none to run.
  bool run_next() noexcept;
  void maintain() noexcept;
  /// Gives a task the stack or the guard that it needs. Returns false if it is a new one that
  /// cannot have them, and so has ended with an error.
  bool prepare(TaskRecord& task) noexcept;

  Processor& processor_;
  coro::Context context_;
  std::uint64_t random_state_;  // ThisThread::random, while no thread is attached
  TimePoint next_slot_release_;
  Relaxed<std::uint8_t> recent_priority_;
};

}  // namespace sinew::detail
