// What the process holds between rounds, which must not grow.
#pragma once

#include <cstddef>

namespace sinew::stress {

struct Holdings {
  /// Gives back what Sinew keeps for reuse, and then counts.
  static Holdings measure();

  std::size_t threads;
  std::size_t descriptors;
  std::size_t mappings;
  std::size_t heap_bytes;
};

/// Fails if a value, a task record or a stack is left, or more is held than at the `start`.
Holdings require_nothing_left(const Holdings& start);

}  // namespace sinew::stress
