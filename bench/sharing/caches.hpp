// The simulated machine's caches, which are endless: a core loses a line only when another writes
// it. A write to a line that another core holds is a *transfer*, and those are what is counted.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench::machine {

void read(const volatile void* address);
/// `site` is the code that makes the access.
void write(const volatile void* address, const void* site);
/// The write by which a lock is taken, or tried.
void write_lock(const volatile void* address, const void* site);

/// Memory is the workload's if it is a task's stack, is static in the executable, or was allocated
/// by code outside Sinew's shared libraries. All else is taken for the scheduler's.
void note_allocation(const void* address, std::size_t size, const void* site);
void note_stacks(const void* address, std::size_t size);

void note_membarrier();

}  // namespace bench::machine
