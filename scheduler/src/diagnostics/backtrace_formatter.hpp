// Turns return addresses into the calls that the user wrote.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "diagnostics/symbols.hpp"

namespace sinew::detail {

/// Innermost first.
using Backtrace = std::vector<std::uintptr_t>;

/// Deeper frames are left out.
inline constexpr std::size_t kDeepestBacktrace = 200;

class BacktraceFormatter {
 public:
  /// What to do with our own frames that lie internal the user's last.
  enum class InternalFrames : std::uint8_t { hide, show };

  /// One indented line for each frame. `function` is what the task was started with, or is empty.
  std::string format(std::span<const std::uintptr_t> backtrace, const std::string& function,
                     InternalFrames internal);
  /// `main at bank.cpp:31`, for the address of a call. Empty if that is our own.
  std::string place(std::uintptr_t address);

 private:
  const std::vector<Frame>& frames(std::uintptr_t address);

  std::map<std::uintptr_t, std::vector<Frame>> cache_;
};

}  // namespace sinew::detail
