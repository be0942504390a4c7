// Replaces the C library's allocator. Include it in one file of a program, and define
// on_allocation() there.
#pragma once

#include <cerrno>
#include <cstdlib>

#include "support/sanitizers.hpp"

namespace sinew::test {

/// Called for each allocation, on any thread. It fails if this gives false.
bool on_allocation() noexcept;

#if defined(__GLIBC__) && !SINEW_TEST_ASAN && !SINEW_TEST_TSAN
inline constexpr bool kAllocatorIsReplaced = true;

inline void* refuse_allocation() noexcept { return errno = ENOMEM, nullptr; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): glibc's own names
// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  return on_allocation() ? __libc_malloc(size) : refuse_allocation();
}
void* calloc(std::size_t count, std::size_t size) noexcept {
  return on_allocation() ? __libc_calloc(count, size) : refuse_allocation();
}
void* realloc(void* block, std::size_t size) noexcept {
  return on_allocation() ? __libc_realloc(block, size) : refuse_allocation();
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return on_allocation() ? __libc_memalign(alignment, size) : refuse_allocation();
}
int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  return (*block = aligned_alloc(alignment, size)) != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(misc-definitions-in-headers)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#else
inline constexpr bool kAllocatorIsReplaced = false;
#endif

}  // namespace sinew::test
