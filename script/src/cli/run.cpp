#include "cli/run.hpp"

#include <algorithm>
#include <cstdio>
#include <sinew/hal/simulator.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/scheduler.hpp>
#include <sinew/script/program.hpp>
#include <sinew/signals.hpp>

namespace sinew::cli {
namespace {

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

ExitStatus simulate(const RunCommand& command, const hal::World& world, script::Body main) {
  set_priority(kDefaultPriority + 1);  // so that the time limit waits for no busy thread
  hal::Simulator simulator(world);
  const auto print = [&](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (command.realtime) std::fflush(stdout);
  };
  script::Program program(simulator.robot(), {.output = print});
  const auto run_program = [&] { return program.run(std::move(main)); };
  const std::optional<script::Outcome> outcome =
      command.time_limit
          ? with_timeout(std::chrono::duration<double>(*command.time_limit), run_program)
          : run_program();
  report_collisions(simulator);
  if (!outcome) {
    tell("sinew: " + command.file + " was stopped at the time limit");
    return kTimeLimit;
  }
  if (outcome->ending == script::Ending::finished) return kSuccess;
  if (outcome->ending == script::Ending::stopped) throw Cancelled{};
  tell((outcome->location.file.empty() ? command.file + ": " : "") + outcome->report());
  return kScriptFailed;
}

ExitStatus load_and_simulate(const RunCommand& command) {
  const js::Options language{.virtual_time = !command.realtime, .seed = command.seed.value_or(0)};
  script::Body main = js::main_thread(load_source(command.file), language);
  const hal::World world = command.world ? load_world(*command.world) : hal::World{};
  const Options scheduling{.processors = 1,
                           .virtual_time = !command.realtime,
                           .seed = command.realtime ? command.seed : language.seed};
  const CancelOnSignal signals;
  return sinew::run(scheduling, [&] { return simulate(command, world, std::move(main)); });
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
