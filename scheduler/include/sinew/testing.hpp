// Finding the orders of tasks in which a program goes wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <sinew/clock.hpp>
#include <string>

namespace sinew {

struct SeedOptions {
  std::uint64_t seeds = 100;
  std::uint64_t first_seed = 0;
  /// A run that has not ended after this much virtual time has stalled, and fails.
  Duration time_limit = std::chrono::hours(24 * 365);
};

struct SeedFailure {
  std::uint64_t seed;
  std::string reason;
};

/// Runs `test` as the first task of a fresh scheduler, in virtual time, under each seed in turn.
/// A run fails by throwing, by stalling, or by leaving an error that nobody joined. The first
/// failure is printed to standard error, with its seed, and returned. So is the seed printed if a
/// run aborts the process.
///
/// If the environment variable SINEW_SEED is set, only that seed runs.
[[nodiscard]] std::optional<SeedFailure> find_failing_seed(const std::function<void()>& test,
                                                           const SeedOptions& options = {});

}  // namespace sinew
