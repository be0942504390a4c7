// With _FORTIFY_SOURCE, programs call variants such as __read_chk(), which check a buffer's size.
// glibc's versions go straight to the system call and would bypass the hooks, so those variants are
// hooked too.
#pragma once

#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __chk_fail();

namespace sinew::hook {

inline void check_buffer_size(std::size_t needed, std::size_t room) noexcept {
  if (needed > room) __chk_fail();
}

}  // namespace sinew::hook
