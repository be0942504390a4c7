#include "cli/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/script/runner.hpp>
#include <sinew/signals.hpp>

namespace sinew::cli {
namespace {

using namespace std::chrono_literals;

/// Of virtual time. Contest runs last minutes, and an endless loop that waits gets here at once.
constexpr Duration kDefaultTimeLimit = 1h;
/// After Ctrl-C, for output whose reader may be gone.
constexpr Duration kLastOutput = 1s;

Duration time_limit(const RunCommand& command) {
  if (!command.time_limit) return command.realtime ? Duration::max() : kDefaultTimeLimit;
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

script::Observer console(const RunCommand& command) {
  return {.output =
              [&command](const script::Script& /*script*/, std::string_view text) {
                std::fwrite(text.data(), 1, text.size(), stdout);
                if (command.realtime) std::fflush(stdout);
              },
          .notice = [](const script::Script& /*script*/,
                       std::string_view line) { tell("sinew: " + std::string(line)); }};
}

/// For a task, which has the run's clock. Empty if the run is stopped at its time limit.
std::optional<script::Outcome> run_within(Duration limit, script::Runner& runner,
                                          script::Body main) {
  const script::Run run = runner.run(std::move(main));
  std::optional<script::Outcome> outcome = with_timeout(limit, [&] { return run.wait(); });
  runner.stop();
  return outcome;
}

ExitStatus report(const RunCommand& command, const std::optional<script::Outcome>& outcome) {
  if (!outcome) {
    tell("sinew: " + command.file + " was stopped at the time limit" +
         (command.time_limit ? "" : " of one hour; --time-limit sets another"));
    return kTimeLimit;
  }
  if (outcome->ending == script::Ending::finished) return kSuccess;
  tell((outcome->location.file.empty() ? command.file + ": " : "") + outcome->report());
  return kScriptFailed;
}

ExitStatus load_and_simulate(const RunCommand& command) {
  const std::uint64_t seed = command.seed.value_or(0);
  const script::Body main = js::main_thread(load_source(command.file), {.seed = seed});
  const hal::World world = command.world ? load_world(*command.world) : hal::World{};
  const CancelOnSignal signals;
  Scheduler scheduler({.processors = 1,
                       .virtual_time = !command.realtime,
                       .seed = command.realtime ? command.seed : seed});
  const auto simulator =
      scheduler.spawn([&world] { return std::make_unique<hal::Simulator>(world); }).join();
  script::Runner runner(scheduler, simulator->robot(), {.observers = {console(command)}});
  // Above the threads, so that the time limit waits for no busy one.
  const auto run = scheduler.spawn({.priority = kMaxPriority}, run_within, time_limit(command),
                                   std::ref(runner), main);
  try {
    const std::optional<script::Outcome> outcome = run.join();
    runner.flush();
    report_collisions(*simulator);
    return report(command, outcome);
  } catch (const Cancelled&) {
    const Shield shield;
    run.cancel();
    runner.stop();
    wait(run.ending());
    if (!with_timeout(kLastOutput, [&] { runner.flush(); })) std::_Exit(kInterrupted);
    throw;
  }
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
  } catch (const Cancelled&) {
    tell("sinew: interrupted");
    return kInterrupted;
  } catch (const std::exception& error) {
    tell(std::string("sinew: ") + error.what());
    return kScriptFailed;
  }
}

}  // namespace sinew::cli
