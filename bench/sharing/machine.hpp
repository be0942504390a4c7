// What a program asks of the simulated machine that it runs on. README.md describes that.
#pragma once

#include <cstddef>

namespace bench::machine {

/// How many cores the program is told that it may use.
[[gnu::visibility("default")]] void set_cores(std::size_t count);

[[gnu::visibility("default")]] void compute_for(int nanoseconds);

[[gnu::visibility("default")]] void start_counting();
/// Prints what has been counted as JSON. A line is shared by all if at least `quorum` cores have
/// had a part in its transfers.
[[gnu::visibility("default")]] void print_counts(std::size_t quorum);

}  // namespace bench::machine
