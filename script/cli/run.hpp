// `sinew run`.
#pragma once

#include "cli/console.hpp"
#include "cli/run_environment.hpp"

namespace sinew::cli {

struct RunCommand {
  std::string file;
  StageOptions stage;
  std::optional<double> time_limit;  // seconds
  std::optional<double> cpu_limit;   // seconds
  std::optional<std::string> picture;
  std::optional<std::string> report;
  std::optional<std::string> trace;
};

/// Runs the program, and tells what went wrong with it. For status_of().
ExitStatus run(const RunCommand& command);

}  // namespace sinew::cli
