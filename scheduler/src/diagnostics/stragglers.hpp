// Naming the tasks that hold up a scheduler's shutdown.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

class SchedulerState;
struct TaskRecord;

/// How long cancelled tasks have before they are named.
inline constexpr Duration kShutdownGracePeriod = std::chrono::seconds(1);

/// Prints the scheduler's tasks but `except`, which may be null, with what each waits for.
/// `consequence` ends the headline.
void report_stragglers(const SchedulerState& scheduler, const TaskRecord* except,
                       const char* consequence) noexcept;

}  // namespace sinew::detail
