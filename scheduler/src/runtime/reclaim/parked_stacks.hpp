// Returns to the system the pages below a parked task's stack pointer, which earlier and deeper
// calls have touched.
#pragma once

#include <sinew/coro/backtrace.hpp>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// Only one thread at a time may use a StackShrinker, and it must keep the task from ending
/// meanwhile. A task that is not parked is left alone.
class StackShrinker {
 public:
  void shrink(TaskRecord& task) noexcept;
  /// Shrinks the stack only if the task has stayed parked since the last such call.
  void shrink_if_idle(TaskRecord& task) noexcept;

 private:
  void release_unused_pages(TaskRecord& task) noexcept;

  coro::Tracer tracer_;
};

}  // namespace sinew::detail
