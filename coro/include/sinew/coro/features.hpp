// Lets a test, or a user with a faulty kernel, force Sinew's fallbacks.
#pragma once

#include <cstdlib>
#include <string_view>

namespace sinew::coro {

/// False if the environment variable SINEW_DISABLE, a comma-separated list, holds `feature`.
[[nodiscard]] inline bool feature_enabled(std::string_view feature) noexcept {
  const char* const disabled = std::getenv("SINEW_DISABLE");  // NOLINT(concurrency-mt-unsafe)
  return disabled == nullptr || std::string_view(disabled).find(feature) == std::string_view::npos;
}

/// Always false if Valgrind's headers were absent when Sinew was built.
[[nodiscard]] bool under_valgrind() noexcept;

}  // namespace sinew::coro
