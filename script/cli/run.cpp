// `sinew run`.
//
// The process's main thread waits, shows progress, watches the processor time and handles Ctrl-C. A
// task enforces the time limit, because only tasks see the run's virtual clock. What that task does
// never depends on a terminal, so runs repeat.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>
#include <sinew/signals.hpp>
#include <sinew/trace.hpp>

#include "cli/commands.hpp"
#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;

/// The time limit in virtual time. Contest runs last minutes, and an endless loop that waits
/// reaches this almost at once.
constexpr Duration kDefaultTimeLimit = 1h;
/// The largest time limit. A program that waits for something that never comes reaches any limit,
/// and the clock overflows after 292 years.
constexpr Duration kLongestRun = std::chrono::years(100);
/// The default limit on processor time is this much for each hour of the time limit, and at least
/// this much. On a desktop an endless loop uses up a virtual hour sooner, so its run ends at the
/// time limit and still repeats exactly.
constexpr Duration kCpuPerHour = 2min;
/// A run that takes less real time than this shows no progress.
constexpr Duration kQuietStart = 1s;
constexpr Duration kProgressPeriod = 200ms;

Duration time_limit(const RunCommand& command) {
  if (!command.time_limit) return command.environment.realtime ? kLongestRun : kDefaultTimeLimit;
  return std::min(*command.time_limit, kLongestRun);
}

Duration cpu_limit(const RunCommand& command) {
  if (command.cpu_limit) return *command.cpu_limit;
  if (command.environment.realtime) return Duration::max();
  return std::max(kCpuPerHour, time_limit(command) / (1h / kCpuPerHour));
}

Duration cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

/// As 1:02:03.
std::string clock_text(Duration length) {
  const long long seconds = length / 1s;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60,
                seconds % 60);
  return text.data();
}

/// Refuses a result file before the run, if writing it would fail afterwards or would overwrite one
/// of the run's inputs.
void check_result_file(const std::string& path, const RunCommand& command) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const auto& input : {std::optional(command.file), command.environment.world,
                            command.environment.input, command.environment.data}) {
    if (input && fs::is_regular_file(path, error) && fs::equivalent(path, *input, error)) {
      throw hal::InputError(path + ": the run reads this file, so it cannot also write it");
    }
  }
  const fs::path place =
      fs::exists(path, error) ? fs::path(path) : fs::absolute(path, error).parent_path();
  const int cause = fs::is_directory(path, error) ? EISDIR
                    : access(place.c_str(), W_OK) ? errno
                                                  : 0;
  if (cause != 0) {
    throw hal::InputError(path + ": cannot write it: " + std::generic_category().message(cause));
  }
}

void check_result_files(const RunCommand& command) {
  if (command.picture) static_cast<void>(hal::picture_format(*command.picture));
  std::set<std::string> paths;
  for (const auto& path : {command.picture, command.report, command.trace}) {
    if (!path) continue;
    if (!paths.insert(*path).second) {
      throw hal::InputError(*path + ": the picture, the report and the trace need a file each");
    }
    check_result_file(*path, command);
  }
}

/// One run of a program.
class ProgramRun {
 public:
  /// Starts the program. Call it on the task that has set up `environment`, which must outlive
  /// this.
  ProgramRun(const RunCommand& command, RunEnvironment& environment, js::Source source)
      : command_(command),
        simulator_(environment.simulator()),
        runner_(environment.robot(), runner_options(environment)),
        run_(runner_.run(js::main_thread(std::move(source), environment.javascript()),
                         command.file)),
        // Its priority is above the threads', so that busy ones cannot delay it.
        time_limit_task_(spawn({.name = "time limit", .priority = kMaxPriority},
                               [this] { return enforce_time_limit(); })) {}
  ~ProgramRun() { stop(); }

  /// Waits for its end and for its output. Throws Cancelled.
  void await_end() {
    const bool shows_progress = !command_.environment.realtime && isatty(STDERR_FILENO) != 0;
    const TimePoint began = now();
    const Duration limit = cpu_limit(command_);
    // An idle program in real time, which has no such limit by default, must wake nobody.
    while (limit != Duration::max() || shows_progress) {
      if (with_timeout(kProgressPeriod, [&] { wait(time_limit_task_.ending()); })) break;
      if (shows_progress && now() - began >= kQuietStart) show_progress();
      out_of_cpu_ = cpu_time() > limit;
      if (out_of_cpu_) stop();
    }
    wait(time_limit_task_.ending());
    runner_.flush();
  }

  void interrupt() {
    stop();
    exit_if_output_is_stuck();
    stop_and_flush(runner_);
    print_warnings(true);
  }

  /// Prints how the program ended, and returns the exit status. Call it after await_end().
  ExitStatus conclude() {
    const bool in_time = time_limit_task_.join();
    const script::Outcome outcome = run_.wait();
    ExitStatus status = kSuccess;
    if (outcome.ending == script::Ending::failed || outcome.ending == script::Ending::deadlocked) {
      print_message((outcome.location.file.empty() ? command_.file + ": " : "") + outcome.report());
      status = kScriptFailed;
    } else if (outcome.ending == script::Ending::stopped && out_of_cpu_) {
      print_message("sinew: " + command_.file + " was stopped at the limit of processor time" +
                    (command_.cpu_limit ? "" : "; --cpu-limit sets another"));
      status = kTimeLimit;
    } else if (outcome.ending == script::Ending::stopped && in_time) {
      print_message("sinew: " + command_.file + " was stopped by the Power key");
    } else if (outcome.ending == script::Ending::stopped) {
      const bool is_default = time_limit(command_) == kDefaultTimeLimit && !command_.time_limit;
      print_message("sinew: " + command_.file + " was stopped at the time limit" +
                    (is_default ? " of one hour; --time-limit sets another" : ""));
      status = kTimeLimit;
    }
    // Waiting for input is not worth a warning if the program was given some and then ended by
    // itself: it was only listening for more.
    const bool had_input = command_.environment.input || command_.environment.realtime;
    print_warnings(!had_input || status == kTimeLimit ||
                   outcome.ending == script::Ending::deadlocked);
    return write_errors_.empty() ? status : kBadUsage;
  }

 private:
  void stop() {
    const Shield shield;
    runner_.stop();
    wait(time_limit_task_.ending());
  }

  script::RunnerOptions runner_options(const RunEnvironment& environment) {
    script::RunnerOptions options{environment.program(), {console(command_.environment.realtime)}};
    options.program.before_reset = [this](const script::Outcome& /*outcome*/) { take_results(); };
    return options;
  }

  /// Waits for the program's end, and stops it at the time limit. Returns false in that case.
  bool enforce_time_limit() {
    const TimePoint began = now();
    const Duration limit = time_limit(command_);
    for (Duration elapsed{0}; elapsed < limit && !run_.done(); elapsed_ = elapsed = now() - began) {
      // Asking for the pose makes the simulator catch up. The steps are short, so that catching up
      // is quick, and they grow, so that few of them cover any limit.
      const Duration step = std::min(std::max<Duration>(1s, elapsed / 1000), limit - elapsed);
      with_timeout(step, [&] { run_.wait(); });
      if (simulator_ != nullptr) static_cast<void>(simulator_->pose());
    }
    const bool in_time = run_.done();
    runner_.stop();
    take_results();  // of a program that was stopped before its first turn
    return in_time;
  }

  void show_progress() const {
    const Duration limit = time_limit(command_);
    const std::string of = limit < kLongestRun ? " of at most " + clock_text(limit) : "";
    show_status("simulated " + clock_text(elapsed_) + of + "; Ctrl-C stops");
  }

  /// Takes the simulator's report and writes the result files, once, before the robot is reset.
  void take_results() noexcept {
    if (simulator_ == nullptr || report_) return;
    const auto attempt = [this](const auto& write) {
      try {
        write();
      } catch (const std::exception& error) {
        write_errors_.emplace_back(error.what());
      }
    };
    const hal::Report& report = report_.emplace(simulator_->report());
    if (const auto& path = command_.report) {
      attempt([&] { hal::write_output_file(*path, to_json(report)); });
    }
    if (const auto& path = command_.picture) attempt([&] { simulator_->save_picture(*path); });
  }

  /// Prints what the program may never have noticed, such as collisions.
  void print_warnings(bool of_input) const {
    show_status({});
    if (!report_) return;
    if (const std::uint64_t count = report_->collisions.count; count > 0) {
      print_message("sinew: the robot ran into a wall" +
                    (count > 1 ? ' ' + std::to_string(count) + " times" : ""));
    }
    for (const std::string& warning : report_->warnings)
      print_message("sinew: warning: " + warning);
    std::string awaited;
    for (const std::string& input : report_->awaited_input) {
      awaited += (awaited.empty() ? "" : ", ") + input;
    }
    if (of_input && !awaited.empty()) {
      print_message("sinew: at its end the program was awaiting input (" + awaited + "); " +
                    (command_.environment.input ? "no more came from " + *command_.environment.input
                                                : "--input FILE gives it some"));
    }
    for (const std::string& error : write_errors_) print_message(error);
  }

  const RunCommand& command_;
  const hal::Simulator* const simulator_;
  // The main thread reads these two once the time limit's task has ended.
  std::optional<hal::Report> report_;
  std::vector<std::string> write_errors_;
  /// The robot's time so far, for the progress line.
  std::atomic<Duration> elapsed_{};
  bool out_of_cpu_ = false;

  script::Runner runner_;
  const script::Run run_;
  const Task<bool> time_limit_task_;
};

ExitStatus set_up_and_run(const RunCommand& command, js::Source source) {
  const CancelOnSignal signals;
  std::optional<RunEnvironment> environment;
  std::optional<ProgramRun> program_run;
  environment.emplace(command.environment, [&](RunEnvironment& made) {
    program_run.emplace(command, made, std::move(source));
  });
  ProgramRun& running =
      program_run.value();  // NOLINT(bugprone-unchecked-optional-access): made just above
  try {
    std::optional<TerminalKeys> keys;
    if (command.environment.realtime && !command.environment.on_board &&
        TerminalKeys::available()) {
      keys.emplace(environment->scheduler(), environment->robot().keys());
    }
    running.await_end();
  } catch (const Cancelled&) {
    running.interrupt();
    throw;
  }
  return running.conclude();
}

}  // namespace

ExitStatus run(const RunCommand& command) {
  const js::Options& options = command.environment.javascript;
  js::Source source = js::Source::load(command.file, options.source_limit >> 20, options.encoding);
  check_result_files(command);
  std::optional<Trace> trace;
  as_usage_error([&] {
    if (command.trace) trace.emplace(*command.trace);
  });
  const ExitStatus status = set_up_and_run(command, std::move(source));
  as_usage_error([&] {
    if (trace && !trace->finish())
      print_message("sinew: the trace reached its size limit, and ends early");
  });
  return status;
}

}  // namespace sinew::cli
