// The start and end of a task.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew::detail {

/// Returns the first of `count` ids that no other task in the process has.
[[nodiscard]] std::uint64_t reserve_task_ids(std::uint64_t count) noexcept;
/// Throws UsageError, naming the limits.
std::uint32_t checked_stack_size(std::size_t size);

/// The entry point of each stack. It runs the current task, and then any new tasks that reuse the
/// stack.
[[noreturn]] void run_tasks(coro::Transfer transfer) noexcept;

/// Ends, with the exception being handled as its error, a task that could not be given a stack.
void fail_unstarted(TaskRecord& task) noexcept;
/// Destroys a task that was never admitted.
void discard(TaskRecord& task) noexcept;

}  // namespace sinew::detail
