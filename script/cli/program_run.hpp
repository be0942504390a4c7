// One run of a program to its end, under its limits and its field's rules.
#pragma once

#include <sinew/hal/project.hpp>

#include "cli/commands.hpp"

namespace sinew::cli {

struct RunResult {
  /// What has ended the program, if its outcome is that it was stopped.
  enum class Stop : std::uint8_t { none, rules, time_limit, cpu_limit, power_key, interrupt };

  script::Outcome outcome{};
  Stop stop = Stop::none;
  /// Nothing on the board.
  std::optional<hal::Report> report{};
  /// Why result files could not be written.
  std::vector<std::string> write_errors{};

  [[nodiscard]] bool has_error() const {
    return outcome.ending == script::Ending::failed || outcome.ending == script::Ending::deadlocked;
  }
  [[nodiscard]] bool is_at_a_limit() const {
    return stop == Stop::time_limit || stop == Stop::cpu_limit;
  }
};

/// The command's program, and the project that it came from, if it did.
struct ProgramFile {
  /// Throws hal::InputError.
  explicit ProgramFile(const RunCommand& command);

  const std::optional<hal::Project> project;
  const js::Source source;
};

struct RunHooks {
  script::Observer observer;
  /// Is told the limit on processor time once the program has started.
  std::function<void(Duration)> limited{};
};

/// Sets up the robot, runs the program, and writes the picture, the report and the replay. Call it
/// outside any task. Throws hal::InputError before the program starts, and never Cancelled.
[[nodiscard]] RunResult run_program(const RunCommand& command, const js::Source& source,
                                    const RunHooks& hooks);

/// The program's error, or the limit or key that has stopped it. Empty if there was none.
[[nodiscard]] std::string explain_ending(const RunCommand& command, const RunResult& result);

}  // namespace sinew::cli
