// Makes the memory below a stack inaccessible, in the cheapest way that the kernel offers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::coro::detail {

enum class GuardKind : std::uint8_t {
  marker,   // MADV_GUARD_INSTALL: free of mappings, and there for good
  mapping,  // mprotect, there for good
  roaming,  // mprotect, only while the stack runs
};

[[nodiscard]] std::size_t page_size() noexcept;
[[nodiscard]] std::size_t guard_size() noexcept;

/// Guards `guard_size()` bytes at `start` for good, or else says that the guard must roam.
/// Only under the pool's lock.
[[nodiscard]] GuardKind install_guard(std::byte* start) noexcept;
/// To be called when the memory of a guard is unmapped.
void forget_guard(GuardKind kind) noexcept;

/// Throws std::system_error unless the mappings are in hand with which to resume such a stack.
void admit_roaming_guard();
void raise_roaming_guard(std::byte* start);
void lower_roaming_guard(std::byte* start) noexcept;

}  // namespace sinew::coro::detail
