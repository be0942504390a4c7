// With _FORTIFY_SOURCE, programs call variants that check a buffer's size. glibc's own would go on
// to the system call without passing a hook.
#pragma once

#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __chk_fail();

namespace sinew::hook {

inline void check_buffer_size(std::size_t needed, std::size_t room) noexcept {
  if (needed > room) __chk_fail();
}

}  // namespace sinew::hook
