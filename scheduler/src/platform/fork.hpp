#pragma once

#include <atomic>

namespace sinew::detail {

/// How many forks lie between the first process and this one. An object that remembers it can tell
/// that it was inherited, and that the threads which it relies on are gone.
inline constinit std::atomic<unsigned> fork_generation{0};

}  // namespace sinew::detail
