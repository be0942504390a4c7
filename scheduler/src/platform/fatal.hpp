// Writing to standard error, and ending the process.
#pragma once

#include <atomic>
#include <string_view>

namespace sinew::detail {

/// Writes straight to the descriptor, so it needs no lock and no memory.
void print(std::string_view text) noexcept;
/// Writes "sinew: ", the message and a line end, through stdio.
void report(std::string_view message) noexcept;
/// Reports the message and aborts.
[[noreturn]] void fatal(std::string_view message) noexcept;

/// Set when a crash or a deadlock is being reported. Each processor then halts at its next switch.
extern std::atomic<bool> process_is_dying;
/// Blocks the calling thread for good.
[[noreturn]] void halt_thread() noexcept;

}  // namespace sinew::detail
