// A watchdog thread that ends the process if exit() hangs.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::detail {

/// If the process has not ended after `limit`, flushes the C streams and ends it with status 1.
/// Replaces any earlier limit. Only for the thread that is in exit(). Does nothing if no thread can
/// be started.
void limit_time_for_exit(Duration limit) noexcept;

}  // namespace sinew::detail
