// Gives back the pages below a parked task's stack pointer, which its deepest calls left behind.
#pragma once

#include <sinew/coro/backtrace.hpp>
#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// For one thread at a time. The caller keeps the task from ending. A task that is not parked is
/// left alone.
class StackShrinker {
 public:
  void shrink(TaskRecord& task) noexcept;
  /// Only if the task has stayed parked since the last such call.
  void shrink_if_idle(TaskRecord& task) noexcept;

 private:
  void release_unused_pages(TaskRecord& task) noexcept;

  coro::Tracer tracer_;
};

}  // namespace sinew::detail
