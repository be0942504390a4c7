// `sinew run`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace sinew::cli {

enum ExitStatus : std::uint8_t {
  kSuccess = 0,
  kScriptFailed = 1,
  kBadUsage = 2,
  kTimeLimit = 3,
  kInterrupted = 130,
};

struct RunCommand {
  std::string file;
  std::optional<std::string> world;
  bool realtime = false;
  std::optional<std::uint64_t> seed;
  std::optional<double> time_limit;  // seconds
};

/// Runs the program on the simulator, and reports on standard error what went wrong.
ExitStatus run(const RunCommand& command);

}  // namespace sinew::cli
