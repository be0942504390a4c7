// Stack guards: inaccessible memory below a stack, which turns an overflow into a fault. Each is
// made in the cheapest way that the kernel offers.
#pragma once

#include <cstddef>
#include <sinew/coro/stack.hpp>

namespace sinew::coro::detail {

[[nodiscard]] std::size_t page_size() noexcept;
[[nodiscard]] std::size_t guard_size() noexcept;

/// Installs a guard of `guard_size()` bytes at `start`, or returns `none` if that needs mappings
/// and they are scarce. Throws std::system_error then, unless enough mappings are in reserve to
/// raise a guard whenever the stack is resumed.
[[nodiscard]] GuardKind install_guard(std::byte* start);
/// To be called when the memory of a guard is unmapped.
void forget_guard(GuardKind kind) noexcept;

/// These two are for guards of the kind `mapping`.
void raise_guard(std::byte* start);
[[nodiscard]] bool lower_guard(std::byte* start) noexcept;
/// Whether even a guard that is in regular use should be lowered, if nobody else could do it later.
[[nodiscard]] bool guards_are_very_scarce() noexcept;

}  // namespace sinew::coro::detail
