// The subcommands of `sinew`, each with its parsed options. Call them through status_of(), which
// turns what they throw into a message and an exit status.
#pragma once

#include <sinew/serve/send.hpp>
#include <sinew/serve/server.hpp>

#include "cli/run_environment.hpp"

namespace sinew::cli {

struct RunCommand {
  std::string file;
  EnvironmentOptions environment;
  std::optional<Duration> time_limit;
  std::optional<Duration> cpu_limit;
  // The files to write results to.
  std::optional<std::string> picture;
  std::optional<std::string> report;
  std::optional<std::string> trace;
  std::optional<std::string> replay;
  /// The variable of the field's rules that holds the points.
  std::string score = "total_score";
};

/// `sinew run`: runs the program, and prints what went wrong with it.
ExitStatus run(RunCommand command);

struct GradeCommand {
  /// Files or folders.
  std::vector<std::string> solutions;
  std::vector<std::string> fields;
  std::optional<std::string> report;
  std::optional<std::string> replays;
  std::optional<std::size_t> jobs;
  /// What all the runs have in common, and the same as options for `sinew run`.
  RunCommand each_run;
  std::vector<std::string> run_options;
};

/// `sinew grade`: runs every solution on every field, and prints the verdicts.
ExitStatus grade(const GradeCommand& command);
/// `sinew run --for-grading`, which grade() starts for each run: keeps the program from every file
/// outside its output folder, and prints only its Mark.
ExitStatus run_for_grading(RunCommand command);

/// `sinew repl`: runs the lines of standard input as direct commands.
ExitStatus repl(const EnvironmentOptions& options);

struct ServeCommand {
  EnvironmentOptions environment;
  /// Only its ports are set. The rest comes from the environment and from the two options below.
  serve::ServerOptions server{};
  std::optional<std::string> scripts;
  std::optional<std::string> casing;
};

/// `sinew serve`. It ends only by throwing: Cancelled, or hal::InputError if it cannot start.
[[noreturn]] void serve_until_interrupted(const ServeCommand& command);

/// `sinew send`: uploads a program to a robot, runs it there, and prints its output.
[[nodiscard]] ExitStatus send_file(serve::SendOptions options);

}  // namespace sinew::cli
