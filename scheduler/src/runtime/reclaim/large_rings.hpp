// Frees the ring buffers of unbounded channels that once grew large and are now empty. A ring
// registers itself here when it grows: see <sinew/detail/ring.hpp>.
#pragma once

namespace sinew::detail {

/// Frees each ring that is empty. Unless `at_once`, it must also have been mostly empty since the
/// last call. Returns whether another call might free more, even if no task runs meanwhile.
bool shrink_large_rings(bool at_once) noexcept;

}  // namespace sinew::detail
