// The process's main thread waits, shows progress, watches the processor time and handles Ctrl-C. A
// task, the *supervisor*, enforces the time limit and evaluates the rules, because only tasks see
// the run's virtual clock. What that task does never depends on a terminal, so runs repeat.
#include "cli/program_run.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sinew/hal/checker.hpp>
#include <sinew/hal/replay.hpp>
#include <sinew/signals.hpp>

#include "cli/terminal_keys.hpp"

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;
using Stop = RunResult::Stop;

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

js::Source source_of(const RunCommand& command, const std::optional<hal::Project>& project) {
  const js::Options& options = command.environment.javascript;
  const std::size_t limit_in_mib = options.source_limit >> 20;
  if (!project) return js::Source::load(command.file, limit_in_mib, options.encoding);
  if (project->program().size() > options.source_limit) {
    throw hal::InputError(command.file + ": its program is larger than the limit of " +
                          std::to_string(limit_in_mib) + " MiB");
  }
  return {command.file, project->program()};
}

class ProgramRun {
 public:
  /// Starts the program. Call it on the task that has set up `environment`, which must outlive
  /// this.
  ProgramRun(const RunCommand& command, RunEnvironment& environment, const js::Source& source,
             const script::Observer& observer)
      : command_(command),
        simulator_(environment.simulator()),
        replay_(command.replay ? std::make_unique<hal::Replay>(*simulator_) : nullptr),
        checker_(simulator_ != nullptr && simulator_->world().rules
                     ? std::make_unique<hal::Checker>(*simulator_, command.score)
                     : nullptr),
        is_decided_(checker_ && check_before_start()),
        runner_(environment.robot(), runner_options(environment, observer)),
        run_(runner_.run(js::main_thread(source, environment.javascript()), command.file)),
        // Its priority is above the threads', so that busy ones cannot delay it.
        supervisor_(
            spawn({.name = "supervisor", .priority = kMaxPriority}, [this] { supervise(); })) {}
  ~ProgramRun() { stop(Stop::interrupt); }

  [[nodiscard]] Duration cpu_limit() const {
    if (command_.cpu_limit) return *command_.cpu_limit;
    if (command_.environment.realtime) return Duration::max();
    return std::max(kCpuPerHour, time_limit() / (1h / kCpuPerHour));
  }

  /// Waits for its end and for its output. Throws Cancelled.
  void await_end() {
    const bool shows_progress = !command_.environment.realtime && isatty(STDERR_FILENO) != 0;
    const TimePoint began = now();
    const Duration limit = cpu_limit();
    // An idle program in real time, which has no such limit by default, must wake nobody.
    while (limit != Duration::max() || shows_progress) {
      if (with_timeout(kProgressPeriod, [&] { wait(supervisor_.ending()); })) break;
      if (shows_progress && now() - began >= kQuietStart) show_progress();
      if (cpu_time() > limit) stop(Stop::cpu_limit);
    }
    supervisor_.join();
    runner_.flush();
    show_status({});
  }

  void interrupt() {
    stop(Stop::interrupt);
    exit_if_output_is_stuck();
    stop_and_flush(runner_);
    result.stop = Stop::interrupt;
  }

  /// The main thread may use it once the supervisor has ended.
  RunResult result;

 private:
  [[nodiscard]] Duration time_limit() const {
    if (command_.time_limit) return std::min(*command_.time_limit, kLongestRun);
    if (command_.environment.realtime) return kLongestRun;
    return std::max(kDefaultTimeLimit, checker_ ? checker_->time_limit() : Duration());
  }

  // Studio's script engine takes longer to start than its first pass over the rules. Fields rely on
  // that, as when their <init> fixes the random numbers.
  bool check_before_start() {
    sleep_for(hal::Checker::kPeriod);
    return checker_->check();
  }

  /// Of several causes, the first counts.
  void stop_program(Stop cause) {
    Stop none = Stop::none;
    stop_cause_.compare_exchange_strong(none, cause);
    runner_.stop();
  }

  void stop(Stop cause) {
    const Shield shield;
    stop_program(cause);
    wait(supervisor_.ending());
  }

  script::RunnerOptions runner_options(const RunEnvironment& environment,
                                       const script::Observer& observer) {
    script::RunnerOptions options{environment.program(), {observer}};
    options.program.before_reset = [this](const script::Outcome& outcome) {
      take_results(outcome);
    };
    if (replay_) options.program.timeline = &replay_->timeline();
    return options;
  }

  /// Waits for the program's end, and stops it at the time limit or when the rules have decided.
  void supervise() {
    constexpr Duration kPeriod = hal::Checker::kPeriod;
    const TimePoint began = now();
    const Duration limit = time_limit();
    for (Duration elapsed{0}; !is_decided_ && elapsed < limit && !run_.done();
         elapsed_ = elapsed = now() - began) {
      // Asking for the pose makes the simulator catch up. The steps are short, so that catching up
      // is quick, and they grow, so that few of them cover any limit.
      const Duration step =
          checker_ ? kPeriod - elapsed % kPeriod : std::max<Duration>(1s, elapsed / 1000);
      select(on(run_.ending(), [](const script::Outcome& /*outcome*/) {}),
             on(after(std::min(step, limit - elapsed)), [] {}));
      if (has_results_) continue;
      if (checker_) is_decided_ = checker_->check();
      if (simulator_ != nullptr) static_cast<void>(simulator_->pose());
    }
    stop_program(run_.done() ? Stop::none : is_decided_ ? Stop::rules : Stop::time_limit);
    take_results(run_.wait());  // of a program that was stopped before its first turn
  }

  void show_progress() const {
    const Duration limit = checker_ ? std::min(checker_->time_limit(), time_limit()) : time_limit();
    const std::string of = limit < kLongestRun ? " of at most " + clock_text(limit) : "";
    show_status("simulated " + clock_text(elapsed_) + of + "; Ctrl-C stops");
  }

  /// Concludes the rules and writes the result files, once, before the robot is reset.
  void take_results(const script::Outcome& outcome) noexcept {
    if (std::exchange(has_results_, true)) return;
    result.outcome = outcome;
    if (outcome.ending == script::Ending::stopped) {
      result.stop = stop_cause_ == Stop::none ? Stop::power_key : stop_cause_.load();
    }
    if (simulator_ == nullptr) return;
    if (checker_) {
      checker_->conclude(outcome.ending == script::Ending::finished ||
                         outcome.ending == script::Ending::failed);
    }
    const hal::Report& report = result.report.emplace(simulator_->report());
    const auto attempt = [this](const std::optional<std::string>& path, const auto& contents) {
      try {
        if (path) hal::write_output_file(*path, contents(*path));
      } catch (const std::exception& error) {
        result.write_errors.emplace_back(error.what());
      }
    };
    attempt(command_.report, [&](const auto& /*path*/) { return to_json(report); });
    attempt(command_.picture,
            [&](const auto& path) { return simulator_->picture(hal::picture_format(path)); });
    attempt(command_.replay, [&](const auto& /*path*/) {
      const std::string world = command_.environment.world.value_or(command_.file);
      return replay_->html(command_.file + (world == command_.file ? "" : " on " + world),
                           explain_ending(command_, result));
    });
  }

  const RunCommand& command_;
  hal::Simulator* const simulator_;
  const std::unique_ptr<hal::Replay> replay_;
  const std::unique_ptr<hal::Checker> checker_;
  // Only the tasks of the scheduler's one processor use these two.
  bool is_decided_;
  bool has_results_ = false;
  /// The robot's time so far, for the progress line.
  std::atomic<Duration> elapsed_{};
  std::atomic<Stop> stop_cause_{Stop::none};

  script::Runner runner_;
  const script::Run run_;
  const Task<> supervisor_;
};

}  // namespace

ProgramFile::ProgramFile(const RunCommand& command)
    : project(hal::is_project_name(command.file) ? std::optional(hal::Project::load(command.file))
                                                 : std::nullopt),
      source(source_of(command, project)) {}

RunResult run_program(const RunCommand& command, const js::Source& source, const RunHooks& hooks) {
  const CancelOnSignal signals;
  std::optional<RunEnvironment> environment;
  std::optional<ProgramRun> program_run;
  environment.emplace(command.environment, [&](RunEnvironment& made) {
    program_run.emplace(command, made, source, hooks.observer);
  });
  ProgramRun& running =
      program_run.value();  // NOLINT(bugprone-unchecked-optional-access): made just above
  if (hooks.limited) hooks.limited(running.cpu_limit());
  try {
    std::optional<TerminalKeys> keys;
    if (command.environment.realtime && !command.environment.on_board &&
        TerminalKeys::available()) {
      keys.emplace(environment->scheduler(), environment->robot().keys());
    }
    running.await_end();
  } catch (const Cancelled&) {
    running.interrupt();
  }
  return std::move(running.result);
}

std::string explain_ending(const RunCommand& command, const RunResult& result) {
  if (result.has_error()) {
    return (result.outcome.location.file.empty() ? command.file + ": " : "") +
           result.outcome.report();
  }
  const std::string stopped = command.file + " was stopped ";
  if (result.stop == Stop::power_key) return stopped + "by the Power key";
  if (result.stop == Stop::cpu_limit) {
    return stopped + "at the limit of processor time" +
           (command.cpu_limit ? "" : "; --cpu-limit sets another");
  }
  if (result.stop != Stop::time_limit) return {};
  const bool is_default = !command.time_limit && !command.environment.realtime;
  const bool has_rules = result.report && result.report->verdict;
  return stopped + "at the time limit" + (is_default && !has_rules ? " of one hour" : "") +
         (is_default ? "; --time-limit sets another" : "");
}

}  // namespace sinew::cli
