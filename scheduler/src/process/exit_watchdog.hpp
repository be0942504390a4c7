// Ends a process whose exit() is stuck.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

/// Flushes the C streams and ends the process with status 1, if it has not ended by then. Replaces
/// an earlier limit. Only for the thread that is in exit(). Does nothing if no thread can be
/// started.
void limit_time_for_exit(Duration limit) noexcept;

}  // namespace sinew::detail
