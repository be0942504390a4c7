// How much memory the test's process holds.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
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

/// Runs a batch of work five times, and gives the least by which the heap grew. A leak shows in
/// every batch. Pools and lists grow only now and then, as when a stall causes a burst of tasks.
template <class Batch>
std::ptrdiff_t steady_heap_growth(Batch batch) {
  std::ptrdiff_t least = PTRDIFF_MAX;
  for (int round = 0; round < 5; ++round) {
    const std::ptrdiff_t before = heap_bytes();
    batch();
    least = std::min(least, heap_bytes() - before);
  }
  return least;
}

inline std::ptrdiff_t resident_bytes() {
  std::ptrdiff_t mapped = 0;
  std::ptrdiff_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace sinew::test
