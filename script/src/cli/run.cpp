#include "cli/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/script/program.hpp>
#include <sinew/signals.hpp>

#include "cli/supervisor.hpp"

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;

/// Of virtual time. Contest runs last minutes, and an endless loop that waits gets here at once.
constexpr Duration kDefaultTimeLimit = 1h;
/// Virtual time stands still inside a built-in function, so there the time limit applies to real
/// computing instead. No useful call takes as long as the default.
constexpr Duration kDefaultLongestTurn = 1min;
/// So that under a tiny limit the machine's speed does not decide how an ordinary run ends.
constexpr Duration kLeastLongestTurn = 1s;

Duration time_limit(const RunCommand& command, Duration otherwise) {
  if (!command.time_limit) return otherwise;
  return AnyDuration(std::chrono::duration<double>(*command.time_limit)).value();
}

/// After what the program has printed, even if both streams go to one file.
void tell(const std::string& message) {
  std::fflush(stdout);
  std::fwrite(message.data(), 1, message.size(), stderr);
  std::fputc('\n', stderr);
}

js::Source load_source(const std::string& path) {
  js::Source source = js::Source::load(path);
  if (const int line = source.first_damaged_line()) {
    tell(path + ':' + std::to_string(line) +
         ": warning: bytes that are not UTF-8 were replaced; save the file as UTF-8");
  }
  return source;
}

hal::World load_world(const std::string& path) {
  hal::World world = hal::load_world(path);
  std::string list;
  for (const std::string& item : world.unmodelled) list += (list.empty() ? "" : ", ") + item;
  if (!list.empty()) tell(path + ": warning: not simulated: " + list);
  return world;
}

/// Says so if the program drove into something, which it may never have noticed.
void report_collisions(const hal::Simulator& simulator) {
  const int count = simulator.collisions();
  if (count == 0) return;
  tell("sinew: the robot ran into a wall" +
       (count > 1 ? ' ' + std::to_string(count) + " times" : ""));
}

/// Empty if the run is stopped at its virtual time limit.
std::optional<script::Outcome> simulate(const RunCommand& command, const hal::World& world,
                                        script::Body main, Supervisor& supervisor) {
  hal::Simulator simulator(world);
  const auto print = [&](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (command.realtime) std::fflush(stdout);
  };
  script::Program program(simulator.robot(), {.output = print});
  const Supervisor::Ward ward(supervisor, program);
  const auto run_program = [&] { return program.run(std::move(main)); };
  std::optional<script::Outcome> outcome;
  try {
    outcome = command.realtime ? run_program()
                               : with_timeout(time_limit(command, kDefaultTimeLimit), run_program);
  } catch (const Cancelled&) {
    outcome = {script::Ending::stopped};
  }
  report_collisions(simulator);
  return outcome;
}

ExitStatus report_time_limit(const RunCommand& command, const std::string& detail) {
  tell("sinew: " + command.file + " was stopped at the time limit" + detail +
       (command.time_limit ? "" : "; --time-limit sets another"));
  return kTimeLimit;
}

ExitStatus report(const RunCommand& command, const std::optional<script::Outcome>& outcome) {
  if (!outcome) return report_time_limit(command, command.time_limit ? "" : " of one hour");
  if (outcome->ending == script::Ending::finished) return kSuccess;
  tell((outcome->location.file.empty() ? command.file + ": " : "") + outcome->report());
  return kScriptFailed;
}

ExitStatus report(const RunCommand& command, Supervisor::Verdict verdict) {
  if (verdict == Supervisor::Verdict::interrupted) {
    tell("sinew: interrupted");
    return kInterrupted;
  }
  const bool stuck = verdict == Supervisor::Verdict::stuck;
  return report_time_limit(command, stuck ? ", deep in a built-in function" : "");
}

Supervisor::Limits limits_for(const RunCommand& command) {
  if (command.realtime) return {.real_time = time_limit(command, Duration::max())};
  return {.one_turn = std::max(time_limit(command, kDefaultLongestTurn), kLeastLongestTurn)};
}

ExitStatus load_and_simulate(const RunCommand& command) {
  const js::Options language{.virtual_time = !command.realtime, .seed = command.seed.value_or(0)};
  script::Body main = js::main_thread(load_source(command.file), language);
  const hal::World world = command.world ? load_world(*command.world) : hal::World{};
  std::optional<script::Outcome> outcome;
  Supervisor supervisor;
  const CancelOnSignal signals;
  Scheduler scheduler({.processors = 1,
                       .virtual_time = !command.realtime,
                       .seed = command.realtime ? command.seed : language.seed});
  // Above the threads, so that the time limit waits for no busy one.
  const Task<> run = scheduler.spawn({.priority = kDefaultPriority + 1}, [&] {
    outcome = simulate(command, world, std::move(main), supervisor);
  });

  const Supervisor::Verdict verdict = Supervisor::watch(scheduler, run, limits_for(command));
  if (verdict == Supervisor::Verdict::ended) {
    const Shield shield;
    run.join();
    return report(command, outcome);
  }
  const bool unwound = supervisor.stop(run);
  const ExitStatus status = report(command, verdict);
  if (!unwound) std::_Exit(status);  // the scheduler would wait for the thread that is stuck
  return status;
}

}  // namespace

ExitStatus run(const RunCommand& command) {
  try {
    const ExitStatus status = load_and_simulate(command);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    tell("sinew: not all of the program's output could be written");
    return std::max(status, kScriptFailed);
  } catch (const hal::InputError& error) {
    tell(error.what());
    return kBadUsage;
  } catch (const Cancelled&) {  // before the run began
    return report(command, Supervisor::Verdict::interrupted);
  } catch (const std::exception& error) {
    tell(std::string("sinew: ") + error.what());
    return kScriptFailed;
  }
}

}  // namespace sinew::cli
