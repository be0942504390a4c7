// Tells real time from a scheduler's virtual time.
#pragma once

#include <sinew/clock.hpp>

namespace sinew::hal {

/// Whether now() follows the machine's clock for the caller, and so means the same on any thread.
inline bool runs_in_real_time() noexcept {
  const TimePoint before = std::chrono::steady_clock::now();
  const TimePoint present = now();
  return before <= present && present <= std::chrono::steady_clock::now();
}

}  // namespace sinew::hal
