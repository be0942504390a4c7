// What the files of the engine ask of one another.
#pragma once

#include <cstdint>

namespace model {

// threads.cpp

/// Runs every execution that the search has planned. Returns only if none has a finding.
void explore(void (*program)());
/// Whether the execution has started a second thread. Until then nothing needs to be tracked.
inline bool is_concurrent = false;
/// step(), at a place in the code.
void step_at(const void* place) noexcept;

// memory.cpp

void forget_memory() noexcept;

// main.cpp

/// Keeps an event for the report of a finding.
void record(const char* action, const void* place, const void* address = nullptr,
            std::uint64_t value = 0) noexcept;

}  // namespace model
