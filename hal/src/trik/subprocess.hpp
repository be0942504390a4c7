// Runs the firmware's own programs: init scripts, daemons' scripts, modprobe and sound players.
#pragma once

#include <cstdio>
#include <sinew/process.hpp>
#include <stdexcept>

namespace sinew::hal::trik {

/// The child gets neither standard input nor output, which belong to the robot's program. It has
/// its own process group, so that a stop also kills whatever a script has started.
inline ProcessOptions subprocess_options(Stream input = Stream::null) {
  return {.input = input, .output = Stream::null, .own_group = true};
}

/// Prints the failure of a child that the board can do without, or that nobody waits for.
inline void warn(const std::exception& failure) {
  std::fprintf(stderr, "sinew: %s\n", failure.what());
}

inline void require_success(const Process& process, const std::string& name) {
  const ExitStatus status = process.wait();
  if (status.succeeded()) return;
  throw std::runtime_error(name + " ended with status " + std::to_string(status.code));
}

/// Runs a command to its end, and kills it if the caller is cancelled. Unless it succeeds, throws a
/// std::runtime_error that calls it `name`.
inline void run_program(const std::vector<std::string>& command, const std::string& name) {
  require_success(Process(command, subprocess_options()), name);
}

}  // namespace sinew::hal::trik
