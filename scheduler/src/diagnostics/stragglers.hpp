// Reports *stragglers*: cancelled tasks that have not ended, and so hold up a scheduler's shutdown.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

class SchedulerState;
struct TaskRecord;

/// How long cancelled tasks have to end before they are reported. Unwinding takes far less, and a
/// person at a terminal does not want to wait longer.
inline constexpr Duration kShutdownGracePeriod = std::chrono::seconds(1);

/// Prints a dump of the scheduler's tasks, leaving out `except`, which may be null. `consequence`
/// ends the first line, and says what happens next.
void report_stragglers(const SchedulerState& scheduler, const TaskRecord* except,
                       const char* consequence) noexcept;

}  // namespace sinew::detail
