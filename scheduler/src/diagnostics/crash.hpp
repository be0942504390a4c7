// The dump on a crash.
#pragma once

namespace sinew::detail {

/// Only the first call does anything. Returns false if SINEW_DISABLE forbids it.
bool install_crash_handlers() noexcept;
/// For a thread that is to run tasks, whose own stacks may overflow. It keeps it until it ends.
void provide_signal_stack() noexcept;

}  // namespace sinew::detail
