// The command line of the program `sinew`.
#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/run.hpp"

namespace {

constexpr const char* kRunFooter = R"(
What the program prints goes to standard output, and all else to standard error.

Exit status:
  0    success
  1    an error in the program, or a deadlock
  2    bad usage, or a file that cannot be read
  3    the time limit was reached
  130  interrupted

Example:
  sinew run stop_before_wall.js --world wall.xml --time-limit 60)";

/// CLI11 would take "-1" for a seed, "010" for 8 and "nan" for a time.
template <class Number>
void add_number(CLI::App& app, const std::string& name, std::optional<Number>& target,
                const std::string& unit, const std::string& expected, const std::string& help) {
  const auto store = [&target, expected](const std::string& text) {
    Number value{};
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc() || end != last || !(std::is_unsigned_v<Number> || value > 0)) {
      throw CLI::ValidationError("\"" + text + "\" is not " + expected);
    }
    target = value;
  };
  app.add_option(name, help)->type_name(unit)->each(store);
}

void add_run_command(CLI::App& app, sinew::cli::RunCommand& command) {
  CLI::App& run = *app.add_subcommand("run", "Run a JavaScript program on a simulated robot");
  run.add_option("file", command.file, "The program")->type_name("FILE.js")->required();
  run.add_option("--world", command.world, "A TRIK Studio world; by default an empty floor")
      ->type_name("FILE.xml");
  run.add_flag("--realtime", command.realtime, "Keep to the real clock instead of skipping waits");
  add_number(run, "--seed", command.seed, "N", "a whole number from 0 up",
             "Chooses the random numbers and the order of threads; by default 0");
  add_number(run, "--time-limit", command.time_limit, "SECONDS", "a number above 0, such as 2.5",
             "Stop the program after this much of the robot's time; by default 3600, or "
             "with --realtime none. \"inf\" is none");
  run.footer(kRunFooter);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Runs JavaScript programs for the TRIK robot controller.", "sinew");
  app.set_version_flag("--version", "sinew " SINEW_VERSION);
  app.footer("\nTry `sinew run --help`.");
  sinew::cli::RunCommand command;
  add_run_command(app, command);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A subcommand, such as `run`,");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? sinew::cli::kSuccess : sinew::cli::kBadUsage;
  }
  return sinew::cli::run(command);
}
