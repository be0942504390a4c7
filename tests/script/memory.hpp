// How much memory the test's process holds.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "support/sanitizers.hpp"

namespace sinew::test {

/// A sanitizer has a heap of its own, keeps freed memory, and finds leaks by itself.
inline constexpr bool kCanWeighMemory = !kAsan && !kTsan;

/// What malloc has handed out and not got back.
inline std::ptrdiff_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::ptrdiff_t>(heap.uordblks + heap.hblkhd);
}

inline std::ptrdiff_t resident_bytes() {
  std::ptrdiff_t mapped = 0;
  std::ptrdiff_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace sinew::test
