// The command line of the program `sinew`. Only this file sees CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <sinew/hal/text.hpp>

#include "cli/commands.hpp"
#include "cli/network.hpp"

namespace sinew::cli {
namespace {

constexpr const char* kRunFooter = R"(
What the program prints goes to standard output, and all else to standard error.

Exit status:
  0    success
  1    an error in the program, a deadlock, or a failure by the field's rules
  2    bad usage, a file that cannot be read or written, or rules that make no sense
  3    the limit of robot time or of processor time was reached
  130  interrupted

Examples:
  sinew run line.js --world line.xml --picture line.png
  sinew run task.js --world field.xml --replay run.html
  sinew run task.js --input keys.txt --report report.json --time-limit 120
  sinew run line.js --robot trik)";

constexpr const char* kGradeFooter = R"(
A folder of solutions is searched, with its subfolders, for .js and .qrs files. A folder of fields
gives its .xml and .qrs files. NAME.txt beside a field is what script.readAll gives on that field.

Exit status:
  0    every run passed
  1    a run failed
  2    bad usage, a field that cannot be used, or a file that cannot be written
  130  interrupted

Example:
  sinew grade submissions --field fields --report marks.csv --replays replays)";

constexpr const char* kReplFooter = R"(
Each line runs at once, in real time, and its value is shown. Variables last from line to line.
Ctrl-C stops the robot, and Ctrl-D leaves. The history is kept in ~/.sinew_history.)";

constexpr const char* kServeFooter = R"(
Whoever can connect can run code: there is no password. So by default only this machine can.

Examples:
  sinew serve --world line.xml
  sinew serve --robot trik --listen 0.0.0.0 --allow 192.168.77.0/24)";

constexpr const char* kSendFooter = R"(
What the program prints goes to standard output. Ctrl-C stops it. The exit status is 1 if the
program fails or the robot cannot be reached, and otherwise as for `sinew run`.)";

// The option groups of --help. With `--robot trik` the simulator's options are refused.
constexpr const char* kSimulatorGroup = "Simulator";
constexpr const char* kSandboxGroup = "What a simulated program may do (on the board, anything)";
constexpr const char* kNetworkGroup = "Network";
constexpr const char* kLimitsGroup = "Limits";

/// Adds an option that calls `store` with a number from `lowest` to `highest`. CLI11's own parser
/// would accept "-1" for a seed, "010" for 8, and "nan" for a time.
template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, const std::string& help,
                        std::function<void(std::type_identity_t<Number>)> store, Number lowest,
                        Number highest = std::numeric_limits<Number>::max()) {
  const auto parse = [=, store = std::move(store)](const std::string& text) {
    const std::optional<Number> value = hal::parse_number<Number>(text);
    if (value && *value >= lowest && *value <= highest) return store(*value);
    throw CLI::ValidationError(
        '"' + text + "\" is not " +
        (std::is_integral_v<Number>
             ? "a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest)
             : "a number above 0, such as 2.5"));
  };
  return app.add_option(name, help)->type_name("N")->each(parse);
}

/// An option for a length of time above zero, which may be "inf".
void add_seconds(CLI::App& app, const char* name, const std::string& help,
                 std::optional<Duration>& length) {
  using Limits = std::numeric_limits<double>;
  const auto store = [&length](double seconds) {
    length = AnyDuration(std::chrono::duration<double>(seconds)).value();
  };
  add_number<double>(app, name, help, store, Limits::min(), Limits::infinity())
      ->type_name("SECONDS");
}

void add_limits(CLI::App& app, EnvironmentOptions& options) {
  const auto add = [&app](const char* name, const std::string& help, std::size_t& limit,
                          int shift = 0) {
    add_number<std::size_t>(
        app, name, help + "; by default " + std::to_string(limit >> shift),
        [&limit, shift](std::size_t value) { limit = value << shift; }, 1, SIZE_MAX >> 1 >> shift)
        ->type_name(shift == 0 ? "N" : "MIB")
        ->group(kLimitsGroup);
  };
  constexpr int kMib = 20;
  js::Options& javascript = options.javascript;
  script::ProgramOptions& program = options.program;
  add("--max-memory", "Of the whole program", javascript.memory_limit, kMib);
  add("--max-source", "Of its file, and of each that it includes", javascript.source_limit, kMib);
  add("--max-output", "Printed, and as much written to files, on the simulator",
      program.sandbox.output_limit, kMib);
  add("--max-threads", "Running at once", program.limits.threads);
  add("--max-messages", "Unread, between threads", program.limits.messages);
  add("--max-message-depth", "Of the objects in a message", javascript.message_depth);
}

void add_sandbox(CLI::App& app, script::Sandbox& sandbox) {
  app.add_option("--output", sandbox.output_folder,
                 "Where its files are written; by default " + sandbox.output_folder)
      ->type_name("DIR")
      ->check([](const std::string& path) { return path.empty() ? "it needs a name" : ""; })
      ->group(kSandboxGroup);
  app.add_option("--allow-files", sandbox.allowed_folders,
                 "Read and write in this folder too; may be repeated")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
      ->group(kSandboxGroup);
  app.add_flag("--allow-shell", sandbox.allow_shell, "Run commands, with all your rights")
      ->group(kSandboxGroup);
  app.add_flag("--allow-network", sandbox.allow_network,
               "Exchange mail with other robots; implies real time")
      ->group(kSandboxGroup);
}

template <class Port>
CLI::Option* add_port(CLI::App& app, const std::string& name, const std::string& help, Port& port) {
  return add_number<std::uint16_t>(
             app, name, help, [&port](std::uint16_t number) { port = number; }, 0)
      ->group(kNetworkGroup);
}

void add_network(CLI::App& app, EnvironmentOptions& options) {
  app.add_option("--listen", options.network.listen,
                 "Where to be reached; by default 127.0.0.1, and 0.0.0.0 is everywhere")
      ->type_name("ADDRESS")
      ->group(kNetworkGroup);
  app.add_option("--allow", options.network.allow, "Admit only these; may be repeated")
      ->type_name("ADDRESS/PREFIX")
      ->allow_extra_args(false)
      ->group(kNetworkGroup);
  add_port(app, "--mailbox-port", "By default 8889 or the next; a port of 0 is any free one",
           options.mailbox_port);
}

std::pair<std::string, std::string> parse_wheels(const std::string& text) {
  std::vector<std::string> ports = CLI::detail::split(text, ',');
  for (std::string& port : ports) CLI::detail::trim(port);
  if (ports.size() == 2 && !ports[0].empty() && !ports[1].empty()) return {ports[0], ports[1]};
  throw CLI::ValidationError('"' + text + "\" is not two ports, left and right, such as M4,M3");
}

void add_encoding(CLI::App& app, hal::Encoding& encoding) {
  app.add_option("--encoding",
                 "Of files that do not name their own, such as windows-1251; by default UTF-8")
      ->type_name("NAME")
      ->each([&encoding](const std::string& name) {
        try {
          encoding = hal::Encoding(name);
        } catch (const std::invalid_argument& error) {
          throw CLI::ValidationError(error.what());
        }
      });
}

void add_seed(CLI::App& app, EnvironmentOptions& options) {
  add_number<std::uint64_t>(
      app, "--seed", "Chooses random numbers, noise and the order of threads; by default 0",
      [&options](std::uint64_t seed) { options.seed = seed; }, 0);
}

void add_sensor_options(CLI::App& app, EnvironmentOptions& options) {
  app.add_option("--photos", options.photos,
                 "Take the camera's photos from this folder, in order of name")
      ->type_name("DIR")
      ->group(kSimulatorGroup);
  app.add_option("--units", "Of the lidar and the gyroscope; by default Studio's")
      ->type_name("studio|board")
      ->check(CLI::IsMember({"studio", "board"}).description(""))
      ->each([&options](const std::string& name) {
        options.units = name == "board" ? hal::Units::board : hal::Units::studio;
      })
      ->group(kSimulatorGroup);
}

/// The options of every command that has a robot.
void add_environment_options(CLI::App& app, EnvironmentOptions& options) {
  app.add_option("--robot", "The simulator, which is the default, or the TRIK board")
      ->type_name("sim|trik")
      ->check(CLI::IsMember({"sim", "trik"}).description(""))
      ->each([&options](const std::string& name) { options.on_board = name == "trik"; });
  app.add_option("--config", options.config,
                 "Holds system-config.xml and model-config.xml; on the board by default " +
                     std::string(hal::Trik::kStockFolder))
      ->type_name("DIR");
  add_seed(app, options);
  add_number<int>(
      app, "--hull", "The robot's number for mail; by default 0",
      [&options](int hull) { options.hull = hull; }, 0);
  add_encoding(app, options.javascript.encoding);

  app.add_option("--world", options.world,
                 "A TRIK Studio world or project; by default an empty floor")
      ->type_name("FILE.xml|qrs")
      ->group(kSimulatorGroup);
  app.add_option("--wheels",
                 "The motors of the left and right wheel; by default the world's, or M4,M3")
      ->type_name("L,R")
      ->each([&options](const std::string& text) { options.wheels = parse_wheels(text); })
      ->group(kSimulatorGroup);
  app.add_option("--input", options.input,
                 "Timed keys, gamepad events and mail, as lines such as \"1.5 key Enter\"")
      ->type_name("FILE")
      ->group(kSimulatorGroup);
  app.add_option("--data", options.data, "What script.readAll gives, whatever file it is asked for")
      ->type_name("FILE")
      ->group(kSimulatorGroup);
  add_sensor_options(app, options);
  add_sandbox(app, options.program.sandbox);
  add_network(app, options);
  add_limits(app, options);

  app.parse_complete_callback([&app, &options] {
    options.networked |= options.on_board || options.program.sandbox.allow_network;
    options.realtime |= options.networked;
    for (const CLI::Option* const option : app.parse_order()) {
      const std::string name = option->get_name();
      const bool is_about_files = name == "--output" || name == "--allow-files";
      if (options.on_board && (option->get_group() == kSimulatorGroup || is_about_files)) {
        throw CLI::ValidationError(name, "this is for the simulator, not for --robot trik");
      }
      if (!options.networked && option->get_group() == kNetworkGroup) {
        throw CLI::ValidationError(name, "this needs --allow-network");
      }
    }
  });
}

/// The options that `grade` shares with `run` alone.
void add_run_options(CLI::App& app, RunCommand& command) {
  const std::string in_real_time = app.get_name() == "run" ? ", or in real time \"inf\"" : "";
  add_seconds(app, "--time-limit",
              "Stop after this much of the robot's time; by default 3600 or the field's limit if "
              "that is more" +
                  in_real_time,
              command.time_limit);
  add_seconds(
      app, "--cpu-limit",
      "Stop after this much processor time; by default 120 for each hour of the time limit, and "
      "at least 120" +
          in_real_time,
      command.cpu_limit);
  app.add_option("--score", command.score,
                 "The variable of the rules that holds the points; by default " + command.score)
      ->type_name("NAME")
      ->group(kSimulatorGroup);
  command.environment.keeps_rules = true;
}

CLI::App& add_run_command(CLI::App& app, RunCommand& command) {
  CLI::App& run = *app.add_subcommand("run", "Run a program, by default on the simulator");
  run.add_option("file", command.file,
                 "The program, or a project with a program and perhaps a world")
      ->type_name("FILE.js|qrs")
      ->required();
  add_run_options(run, command);
  run.add_flag("--realtime", command.environment.realtime,
               "Keep to the real clock, and take the arrows, Enter, Esc and p (Power) as keys");
  run.add_option("--trace", command.trace, "Record a timeline of the threads, for Perfetto")
      ->type_name("FILE.json");
  add_environment_options(run, command.environment);
  run.add_option("--picture", command.picture, "Draw the world, the path and the display")
      ->type_name("FILE.png|svg")
      ->group(kSimulatorGroup);
  run.add_option("--report", command.report, "List labels, sounds, regions, collisions and more")
      ->type_name("FILE.json")
      ->group(kSimulatorGroup);
  run.add_option("--replay", command.replay, "Write a web page that plays the run back")
      ->type_name("FILE.html")
      ->group(kSimulatorGroup);
  run.add_flag_callback(
         "--no-rules", [&command] { command.environment.keeps_rules = false; },
         "Ignore the world's grading rules")
      ->group(kSimulatorGroup);
  run.add_flag("--for-grading")->group("");
  run.footer(kRunFooter);
  return run;
}

CLI::App& add_grade_command(CLI::App& app, GradeCommand& command) {
  CLI::App& grade =
      *app.add_subcommand("grade", "Run every solution on every field, and list the verdicts");
  grade.add_option("solutions", command.solutions, "Programs, projects, or folders of them")
      ->type_name("SOLUTION")
      ->required();
  grade.add_option("--field", command.fields, "Worlds or projects with rules, or folders of them")
      ->type_name("FIELD")
      ->required();
  grade.add_option("--report", command.report, "Write the verdicts to a file too")
      ->type_name("FILE.json|csv");
  grade.add_option("--replays", command.replays, "Write DIR/SOLUTION/FIELD.html for each run")
      ->type_name("DIR")
      ->check([](const std::string& path) { return path.empty() ? "it needs a name" : ""; });
  constexpr std::size_t kMostJobs = 256;  // each takes two descriptors
  add_number<std::size_t>(
      grade, "--jobs", "Runs at once; by default one for each core",
      [&command](std::size_t jobs) { command.jobs = jobs; }, 1, kMostJobs);

  // The options from here on are passed to each run. Several runs share the machine, so their
  // limits are lower than those of one, though still more than TRIK's controller has.
  const std::vector<CLI::Option*> own = grade.get_options();
  EnvironmentOptions& each = command.each_run.environment;
  each.javascript.memory_limit = std::size_t{256} << 20;
  each.program.sandbox.output_limit = std::size_t{16} << 20;
  add_run_options(grade, command.each_run);
  add_seed(grade, each);
  add_encoding(grade, each.javascript.encoding);
  add_sensor_options(grade, each);
  add_limits(grade, each);
  grade.parse_complete_callback([&grade, &command, &each, own] {
    command.run_options = {
        "--max-memory=" + std::to_string(each.javascript.memory_limit >> 20),
        "--max-output=" + std::to_string(each.program.sandbox.output_limit >> 20)};
    for (const CLI::Option* const option : grade.get_options()) {
      const std::string name = option->get_name();
      if (option->count() > 0 && std::ranges::count(own, option) == 0 && name != "--max-memory" &&
          name != "--max-output") {
        command.run_options.push_back(name + '=' + option->results().back());
      }
    }
  });
  grade.footer(kGradeFooter);
  return grade;
}

CLI::App& add_repl_command(CLI::App& app, EnvironmentOptions& options) {
  CLI::App& repl = *app.add_subcommand("repl", "Type commands to a robot, one at a time");
  options.realtime = true;
  add_environment_options(repl, options);
  repl.footer(kReplFooter);
  return repl;
}

CLI::App& add_serve_command(CLI::App& app, ServeCommand& command) {
  CLI::App& serve = *app.add_subcommand("serve", "Be a robot for TRIK Studio, gamepads and mail");
  serve
      .add_option(
          "--scripts", command.scripts,
          "Holds uploads; by default sinew-scripts, or on the board the configuration's scripts")
      ->type_name("DIR")
      ->check([](const std::string& path) { return path.empty() ? "it needs a name" : ""; });
  serve
      .add_option("--casing", command.casing,
                  "The model to tell Studio; by default the board's, or model-2015")
      ->type_name("NAME");
  command.environment.networked = true;
  add_environment_options(serve, command.environment);
  serve::ServerOptions& server = command.server;
  add_port(serve, "--control-port", "By default 8888, as Studio needs", server.control_port);
  add_port(serve, "--telemetry-port", "By default 9000, as Studio needs", server.telemetry_port);
  CLI::Option* const gamepad =
      add_port(serve, "--gamepad-port", "By default 4444", server.gamepad_port);
  serve
      .add_flag_callback(
          "--no-gamepad-port", [&server] { server.gamepad_port.reset(); },
          "Leave that port to the board's own gamepad service")
      ->excludes(gamepad)
      ->group(kNetworkGroup);
  serve
      .add_option("--power-off", server.power_off,
                  "A shell command to run when the Power key is held for 3 s")
      ->type_name("COMMAND");
  serve.add_flag("--check")->description("Only check the options and the configuration");
  serve.footer(kServeFooter);
  return serve;
}

CLI::App& add_send_command(CLI::App& app, serve::SendOptions& options) {
  CLI::App& send = *app.add_subcommand("send", "Upload a program to a robot, and run it there");
  send.add_option("file", options.file, "The program, or a project that has one")
      ->type_name("FILE.js|qrs")
      ->required();
  send.add_option("--to", options.host, "The robot's name or address")
      ->type_name("HOST")
      ->required();
  add_number<std::uint16_t>(
      send, "--port", "Its control port; by default 8888",
      [&options](std::uint16_t port) { options.port = port; }, 1);
  add_encoding(send, options.encoding);
  send.add_flag_callback("--no-run", [&options] { options.run = false; }, "Only store the file");
  send.footer(kSendFooter);
  return send;
}

ExitStatus run_command_line(int argc, char** argv) {
  CLI::App app("Runs JavaScript programs for the TRIK robot controller.", "sinew");
  app.set_version_flag("--version", "sinew " SINEW_VERSION);
  app.footer("\nTry `sinew run --help`.");
  app.require_subcommand(0, 1);

  RunCommand to_run;
  const CLI::App& run_command = add_run_command(app, to_run);
  GradeCommand to_grade;
  const CLI::App& grade_command = add_grade_command(app, to_grade);
  EnvironmentOptions to_prompt;
  const CLI::App& repl_command = add_repl_command(app, to_prompt);
  ServeCommand to_serve;
  const CLI::App& serve_command = add_serve_command(app, to_serve);
  serve::SendOptions to_send;
  const CLI::App& send_command = add_send_command(app, to_send);

  try {
    app.parse(argc, argv);
    if (run_command.count("--for-grading") > 0) return run_for_grading(to_run);
    if (run_command.parsed()) return run(to_run);
    if (grade_command.parsed()) return grade(to_grade);
    if (repl_command.parsed()) return repl(to_prompt);
    if (serve_command.count("--check") > 0) return check_serve(to_serve);
    if (serve_command.parsed()) serve_until_interrupted(to_serve);
    if (send_command.parsed()) return send_file(to_send);
    throw CLI::RequiredError("A subcommand, such as `run`,");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kBadUsage;
  }
}

}  // namespace
}  // namespace sinew::cli

int main(int argc, char** argv) {
  return sinew::cli::status_of([&] { return sinew::cli::run_command_line(argc, argv); });
}
