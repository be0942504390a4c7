// The dump on a crash.
#pragma once

namespace sinew::detail {

/// Only the first call does anything. Returns false if SINEW_DISABLE forbids it.
bool install_crash_handlers() noexcept;

}  // namespace sinew::detail
