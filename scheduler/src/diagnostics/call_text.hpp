// Describes, as text for dumps and listeners, the call that a task was started with and what it is
// waiting for.
#pragma once

#include <sinew/detail/task_record.hpp>
#include <string>

namespace sinew::detail {

/// The name of the task's function, such as `transfer`.
[[nodiscard]] std::string function_of(const TaskRecord& task);
/// A number that differs between tasks of one TaskType if their functions differ, as two function
/// pointers may. It is much cheaper than function_of().
[[nodiscard]] std::uintptr_t identity_of_function(const TaskRecord& task) noexcept;
/// The whole call, such as `transfer(3, "savings")`. See <sinew/detail/signature.hpp>.
[[nodiscard]] std::string call_of(const TaskRecord& task);

/// The operations that `waiter` is waiting for. The caller holds the waiter's lock, and has seen
/// that it is waiting.
[[nodiscard]] std::span<Operation* const> operations_of(const Waiter& waiter) noexcept;
/// `to lock mutex`, which is the same for every mutex.
[[nodiscard]] std::string kind_of_wait(const Operation& operation);
/// The same with the object's name, number or address: `to lock mutex 0x55d0`.
[[nodiscard]] std::string describe_wait(const Operation& operation);

}  // namespace sinew::detail
