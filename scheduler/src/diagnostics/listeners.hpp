// What the scheduler tells TaskListeners. Call these only if is_listened_to(), holding no Lock.
#pragma once

#include <sinew/task_listener.hpp>

namespace sinew::detail {

[[gnu::cold]] void tell_of_creation(const TaskRecord& task) noexcept;
[[gnu::cold]] void tell_of_resumption(const TaskRecord& task, std::size_t processor) noexcept;
/// For the task itself.
[[gnu::cold]] void tell_of_suspension(TaskRecord& task, bool to_wait) noexcept;
[[gnu::cold]] void tell_of_end(const TaskRecord& task) noexcept;

}  // namespace sinew::detail
