// How much memory the test's process holds.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <sinew/scheduler.hpp>

#include "support/eventually.hpp"
#include "support/sanitizers.hpp"

namespace sinew::test {

/// A sanitizer has a heap of its own, keeps freed memory, and finds leaks by itself.
inline constexpr bool kCanWeighMemory = !kAsan && !kTsan;

/// What malloc has handed out and not got back.
inline std::ptrdiff_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<std::ptrdiff_t>(heap.uordblks + heap.hblkhd);
}

/// Waits for the heap to be smaller than this, or throws. A stall of the machine causes a burst of
/// tasks, and what the scheduler then keeps for reuse is no leak.
inline void await_heap_below(std::ptrdiff_t bytes) {
  eventually([bytes] { return trim(), heap_bytes() < bytes; });
}

inline std::ptrdiff_t resident_bytes() {
  std::ptrdiff_t mapped = 0;
  std::ptrdiff_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace sinew::test
