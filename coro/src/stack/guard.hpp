// Stack guards: inaccessible memory below a stack, which turns an overflow into a fault. Each is
// made in the cheapest way that the kernel offers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sinew::coro::detail {

enum class GuardKind : std::uint8_t {
  marker,   // MADV_GUARD_INSTALL: permanent, and needs no mapping
  mapping,  // mprotect: permanent, and takes two mappings
  roaming,  // mprotect: present only while the stack runs
};

[[nodiscard]] std::size_t page_size() noexcept;
[[nodiscard]] std::size_t guard_size() noexcept;

/// Installs a permanent guard of `guard_size()` bytes at `start`, or returns `roaming` if it
/// cannot. The caller holds the pool's mutex.
[[nodiscard]] GuardKind install_guard(std::byte* start) noexcept;
/// To be called when the memory of a guard is unmapped.
void forget_guard(GuardKind kind) noexcept;

/// For a new stack whose guard roams. Throws std::system_error unless enough mappings are in
/// reserve to raise the guard whenever the stack is resumed.
void admit_roaming_guard();
void raise_roaming_guard(std::byte* start);
void lower_roaming_guard(std::byte* start) noexcept;

}  // namespace sinew::coro::detail
