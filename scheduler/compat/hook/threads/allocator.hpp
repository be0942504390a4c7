// A program may replace malloc() or operator new with an allocator that takes locks. The scheduler
// allocates at moments when its task must not park, so the hooks have to know such a caller.
#pragma once

namespace sinew::hook {

/// Whether the code at `caller` is in the executable or library that replaces malloc().
[[nodiscard]] bool may_be_in_malloc(const void* caller) noexcept;
/// The same, or in the one that replaces operator new.
[[nodiscard]] bool may_be_in_allocator(const void* caller) noexcept;

}  // namespace sinew::hook
