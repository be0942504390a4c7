// The firmware's programs, which the board runs to set devices up.
#pragma once

#include <cstdio>
#include <sinew/process.hpp>
#include <stdexcept>

namespace sinew::hal::trik {

/// Standard input and output belong to the robot's own program. A group lets a stop reach whatever
/// a script has started.
inline ProcessOptions helper_options(Stream input = Stream::null) {
  return {.input = input, .output = Stream::null, .own_group = true};
}

/// For the failure of one that the board can do without, or that nobody waits for.
inline void warn(const std::exception& failure) {
  std::fprintf(stderr, "sinew: %s\n", failure.what());
}

inline void require_success(const Process& process, const std::string& name) {
  const ExitStatus status = process.wait();
  if (status.succeeded()) return;
  throw std::runtime_error(name + " ended with status " + std::to_string(status.code));
}

/// Waits for its end, and kills it if the caller is cancelled. Throws std::runtime_error, which
/// calls it `name`, unless it succeeds.
inline void run_program(const std::vector<std::string>& command, const std::string& name) {
  require_success(Process(command, helper_options()), name);
}

}  // namespace sinew::hal::trik
