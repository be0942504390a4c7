// The main thread waits, shows progress, watches the processor time and takes Ctrl-C. The time
// limit belongs to a task, which has the run's clock. What that task does never depends on a
// terminal, so runs repeat.
#include "cli/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>
#include <sinew/signals.hpp>
#include <sinew/trace.hpp>

#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;

/// Of virtual time. Contest runs last minutes, and an endless loop that waits gets here at once.
constexpr Duration kDefaultTimeLimit = 1h;
/// A program that waits for what never comes gets here too, and the clock holds 292 years.
constexpr Duration kLongestRun = std::chrono::years(100);
/// The default limit on processor time, for each hour of the time limit and at least. An endless
/// loop uses up an hour in less on a desktop, so that its run still repeats exactly.
constexpr Duration kCpuPerHour = 2min;
/// A run that takes less real time than this shows no progress.
constexpr Duration kQuietStart = 1s;
constexpr Duration kProgressPeriod = 200ms;

Duration time_limit(const RunCommand& command) {
  if (!command.time_limit) return command.stage.realtime ? kLongestRun : kDefaultTimeLimit;
  return std::min(AnyDuration(std::chrono::duration<double>(*command.time_limit)).value(),
                  kLongestRun);
}

Duration cpu_limit(const RunCommand& command) {
  if (command.cpu_limit) {
    return AnyDuration(std::chrono::duration<double>(*command.cpu_limit)).value();
  }
  if (command.stage.realtime) return Duration::max();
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

/// Refuses a result's file now if it would fail after the run, or replace one of the run's own.
void check_result_file(const std::string& path, const RunCommand& command) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (const auto& input : {std::optional(command.file), command.stage.world, command.stage.input,
                            command.stage.data}) {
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

/// Makes a call of Trace's, whose failure is that of a file that the user has named.
template <class Call>
void use_trace(Call call) {
  try {
    call();
  } catch (const std::system_error& error) {
    throw hal::InputError(std::string("sinew: ") + error.what());
  }
}

/// One run of a program.
class Trial {
 public:
  /// Starts it. For the task that has made the stage, which must outlive this.
  Trial(const RunCommand& command, Stage& stage, js::Source source)
      : command_(command),
        simulator_(stage.simulator()),
        runner_(stage.robot(), runner_options(stage)),
        run_(runner_.run(js::main_thread(std::move(source), stage.javascript()), command.file)),
        // Above the threads, so that the time limit waits for no busy one.
        timekeeper_(spawn({.name = "time limit", .priority = kMaxPriority},
                          [this] { return keep_time(); })) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() { stop(); }

  /// Waits for its end and for its output. Throws Cancelled.
  void await_end() {
    const bool shows_progress = !command_.stage.realtime && isatty(STDERR_FILENO) != 0;
    const TimePoint began = now();
    const Duration limit = cpu_limit(command_);
    // An idle program in real time, which has no such limit by default, must wake nobody.
    while (limit != Duration::max() || shows_progress) {
      if (with_timeout(kProgressPeriod, [&] { wait(timekeeper_.ending()); })) break;
      if (shows_progress && now() - began >= kQuietStart) show_progress();
      out_of_cpu_ = cpu_time() > limit;
      if (out_of_cpu_) stop();
    }
    wait(timekeeper_.ending());
    runner_.flush();
  }

  void interrupt() {
    stop();
    exit_if_output_is_stuck();
    stop_and_flush(runner_);
    tell_remarks(true);
  }

  /// After await_end().
  ExitStatus conclude() {
    const bool in_time = timekeeper_.join();
    const script::Outcome outcome = run_.wait();
    ExitStatus status = kSuccess;
    if (outcome.ending == script::Ending::failed || outcome.ending == script::Ending::deadlocked) {
      tell((outcome.location.file.empty() ? command_.file + ": " : "") + outcome.report());
      status = kScriptFailed;
    } else if (outcome.ending == script::Ending::stopped && out_of_cpu_) {
      tell("sinew: " + command_.file + " was stopped at the limit of processor time" +
           (command_.cpu_limit ? "" : "; --cpu-limit sets another"));
      status = kTimeLimit;
    } else if (outcome.ending == script::Ending::stopped && in_time) {
      tell("sinew: " + command_.file + " was stopped by the Power key");
    } else if (outcome.ending == script::Ending::stopped) {
      const bool is_default = time_limit(command_) == kDefaultTimeLimit && !command_.time_limit;
      tell("sinew: " + command_.file + " was stopped at the time limit" +
           (is_default ? " of one hour; --time-limit sets another" : ""));
      status = kTimeLimit;
    }
    // A program that has had its input, and ended by itself, has only been listening for more.
    const bool had_input = command_.stage.input || command_.stage.realtime;
    tell_remarks(!had_input || status == kTimeLimit ||
                 outcome.ending == script::Ending::deadlocked);
    return unwritten_.empty() ? status : kBadUsage;
  }

 private:
  void stop() {
    const Shield shield;
    runner_.stop();
    wait(timekeeper_.ending());
  }

  script::RunnerOptions runner_options(const Stage& stage) {
    script::RunnerOptions options{stage.program(), {console(command_.stage.realtime)}};
    options.program.before_reset = [this](const script::Outcome& /*outcome*/) { take_results(); };
    return options;
  }

  /// Gives false if it has had to stop the program.
  bool keep_time() {
    const TimePoint began = now();
    const Duration limit = time_limit(command_);
    for (Duration elapsed{0}; elapsed < limit && !run_.done(); elapsed_ = elapsed = now() - began) {
      // Each step is short to catch up with, and few of them cover any limit.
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

  void take_results() noexcept {
    if (simulator_ == nullptr || report_) return;
    const auto attempt = [this](const auto& write) {
      try {
        write();
      } catch (const std::exception& error) {
        unwritten_.emplace_back(error.what());
      }
    };
    const hal::Report& report = report_.emplace(simulator_->report());
    if (const auto& path = command_.report) {
      attempt([&] { hal::write_output_file(*path, to_json(report)); });
    }
    if (const auto& path = command_.picture) attempt([&] { simulator_->save_picture(*path); });
  }

  /// What the program may never have noticed.
  void tell_remarks(bool of_input) const {
    show_status({});
    if (!report_) return;
    if (const std::uint64_t count = report_->collisions.count; count > 0) {
      tell("sinew: the robot ran into a wall" +
           (count > 1 ? ' ' + std::to_string(count) + " times" : ""));
    }
    for (const std::string& warning : report_->warnings) tell("sinew: warning: " + warning);
    std::string awaited;
    for (const std::string& input : report_->awaited_input) {
      awaited += (awaited.empty() ? "" : ", ") + input;
    }
    if (of_input && !awaited.empty()) {
      tell("sinew: at its end the program was awaiting input (" + awaited + "); " +
           (command_.stage.input ? "no more came from " + *command_.stage.input
                                 : "--input FILE gives it some"));
    }
    for (const std::string& error : unwritten_) tell(error);
  }

  const RunCommand& command_;
  const hal::Simulator* const simulator_;
  // The main thread reads these two once the timekeeper has ended.
  std::optional<hal::Report> report_;
  std::vector<std::string> unwritten_;
  std::atomic<Duration> elapsed_{};
  bool out_of_cpu_ = false;

  script::Runner runner_;
  const script::Run run_;
  const Task<bool> timekeeper_;
};

ExitStatus stage_and_run(const RunCommand& command, js::Source source) {
  const CancelOnSignal signals;
  std::optional<Stage> stage;
  std::optional<Trial> trial;
  stage.emplace(command.stage,
                [&](Stage& made) { trial.emplace(command, made, std::move(source)); });
  Trial& running = trial.value();  // NOLINT(bugprone-unchecked-optional-access): made just above
  try {
    std::optional<TerminalKeys> keys;
    if (command.stage.realtime && !command.stage.on_board && TerminalKeys::available()) {
      keys.emplace(stage->scheduler(), stage->robot().keys());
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
  const js::Options& options = command.stage.javascript;
  js::Source source = js::Source::load(command.file, options.source_limit >> 20, options.encoding);
  check_result_files(command);
  std::optional<Trace> trace;
  use_trace([&] {
    if (command.trace) trace.emplace(*command.trace);
  });
  const ExitStatus status = stage_and_run(command, std::move(source));
  use_trace([&] {
    if (trace && !trace->finish()) tell("sinew: the trace reached its size limit, and ends early");
  });
  return status;
}

}  // namespace sinew::cli
