// The buffers of unbounded channels that have grown large. <sinew/detail/ring.hpp> has their side.
#pragma once

namespace sinew::detail {

/// Frees each that is empty and has been mostly so since the last call. Returns whether another
/// call might free more, although no task runs meanwhile.
[[nodiscard]] bool age_large_rings() noexcept;
/// Frees each that is empty.
void trim_large_rings() noexcept;

}  // namespace sinew::detail
