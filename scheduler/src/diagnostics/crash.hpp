// Handlers for SIGSEGV and the other fault signals. They print a dump of the tasks, call any
// handler that the program had installed, and let the signal end the process.
#pragma once

namespace sinew::detail {

/// Only the first call installs them. Returns false if SINEW_DISABLE lists "crash-dumps".
bool install_crash_handlers() noexcept;

}  // namespace sinew::detail
