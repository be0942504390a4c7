// The words for a task's call and for its waits.
#pragma once

#include <sinew/detail/task_record.hpp>
#include <string>

namespace sinew::detail {

/// `transfer`.
[[nodiscard]] std::string function_of(const TaskRecord& task);
/// Tells apart the functions of tasks that have one TaskType.
[[nodiscard]] std::uintptr_t identity_of_function(const TaskRecord& task) noexcept;
/// `transfer(3, "savings")`, from its signature and snapshot.
[[nodiscard]] std::string call_of(const TaskRecord& task);

/// The operations of its wait. The caller holds its lock, and has seen that it is waiting.
[[nodiscard]] std::span<Operation* const> operations_of(const Waiter& waiter) noexcept;
/// `to lock mutex`, which is the same for every mutex, and `to lock mutex 0x55d0`.
[[nodiscard]] std::string kind_of_wait(const Operation& operation);
[[nodiscard]] std::string describe_wait(const Operation& operation);

}  // namespace sinew::detail
