// The simulated machine's cores: one for each thread, with a clock of its own.
//
// The cores take turns on the process's first thread, and the one whose clock is earliest, or
// nearly so, is running. So they meet as real cores would, whatever the real machine is doing, and
// nothing in the simulator needs a lock.
#pragma once

#include <pthread.h>

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace bench::machine {

using Time = std::chrono::duration<std::int64_t, std::pico>;

inline constexpr std::size_t kMostCores = 128;

struct Core;

const Core* running_core();
/// Its number, counted from 0.
std::size_t this_core();
Time now();

/// Moves the caller's clock on, and lets the cores that are now too far behind catch up.
void spend(Time time);
/// Makes the next spend() let every earlier core go first. For a core that has met another.
void keep_in_step();

/// Returns true if wake() ended the wait, and false at the deadline.
bool wait(const void* address, Time deadline = Time::max());
/// Returns how many it woke.
int wake(const void* address, int most);

/// Starts a core that runs `routine(argument)` with the thread-locals of `thread`, a real thread
/// that does nothing. The core never ends.
void add_core(pthread_t thread, void* (*routine)(void*), void* argument);

}  // namespace bench::machine
