// The sanitizers' functions that the scheduler calls. Each is null in a process without that one.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake, const void** bottom, size_t* size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sinew::detail {

/// Whether TSan is in the process, which a program can have without Sinew being built for it.
[[gnu::always_inline]] inline bool has_thread_sanitizer() noexcept {
  return __tsan_init != nullptr;
}

}  // namespace sinew::detail
