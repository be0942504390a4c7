// Formats a backtrace for a dump: it turns return addresses into the calls that the user wrote, and
// leaves out Sinew's own frames and the standard library's call wrappers.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "diagnostics/symbols.hpp"

namespace sinew::detail {

/// Return addresses, innermost first.
using Backtrace = std::vector<std::uintptr_t>;

/// Deeper frames are left out, so that runaway recursion gives a dump of bounded size.
inline constexpr std::size_t kDeepestBacktrace = 200;

class BacktraceFormatter {
 public:
  /// Whether to show Sinew's frames that are deeper than the user's innermost one. They matter in a
  /// crash, and are noise for a task that is only waiting.
  enum class InternalFrames : std::uint8_t { hide, show };

  /// One indented line for each frame. `function` is what the task was started with, or is empty.
  std::string format(std::span<const std::uintptr_t> backtrace, const std::string& function,
                     InternalFrames internal);
  /// `main at bank.cpp:31`, for the address of a call. Empty if the call is in Sinew itself.
  std::string place(std::uintptr_t address);

 private:
  const std::vector<Frame>& frames(std::uintptr_t address);

  /// The frames at each address seen so far. Symbol look-up is slow, and tasks share most
  /// addresses.
  std::map<std::uintptr_t, std::vector<Frame>> cache_;
};

}  // namespace sinew::detail
