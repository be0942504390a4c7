// Naming the tasks that hold up a scheduler's shutdown.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

class Core;
struct TaskRecord;

/// How long cancelled tasks have before they are named.
inline constexpr Duration kShutdownPatience = std::chrono::seconds(1);

/// Prints the scheduler's tasks but `except`, which may be null, with what each waits for.
/// `consequence` ends the headline.
void report_stragglers(const Core& core, const TaskRecord* except,
                       const char* consequence) noexcept;

}  // namespace sinew::detail
