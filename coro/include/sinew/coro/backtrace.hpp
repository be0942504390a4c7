// Backtraces: the return addresses on a stack, innermost first. Each address is adjusted to point
// into its call instruction.
#pragma once

#include <cstdint>
#include <sinew/coro/context.hpp>
#include <span>
#include <vector>

namespace sinew::coro {

/// The backtrace of the caller or, in a signal handler, of the code that the signal interrupted.
/// Returns the part of `room` that it filled. It allocates nothing, and leaves nothing but 0 in the
/// rest.
std::span<std::uintptr_t> own_backtrace(std::span<std::uintptr_t> room) noexcept;

/// Traces suspended coroutines, without touching their stacks.
class Tracer {
 public:
  /// `registers` are those of a Context, which must stay suspended meanwhile. Gives nothing if it
  /// is not on `stack`.
  std::span<std::uintptr_t> trace(const void* registers, const Stack& stack,
                                  std::span<std::uintptr_t> room);
  /// Whether its frames can be followed back to a call of `entry`.
  [[nodiscard]] bool leads_to(const void* registers, const Stack& stack, Entry entry);

 private:
  std::vector<std::uintptr_t> scratch_;
};

}  // namespace sinew::coro
