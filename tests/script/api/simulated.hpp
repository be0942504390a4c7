// Running JavaScript on a simulated robot that has a world and timed input.
#pragma once

#include "../js_rig.hpp"

namespace sinew::test {

/// For a task in virtual time. The program has ended once this is made.
struct Simulated {
  explicit Simulated(std::string_view text, std::string_view input = {}, hal::World world = {},
                     hal::Units units = hal::Units::studio)
      : simulator(std::move(world),
                  {.input = hal::parse_input(input, "input"), .script_units = units}) {
    script::Program program(
        simulator.robot(),
        {.output = [this](std::string_view printed) { output += printed; },
         .stack_size = Rig::kSmallStack,
         .notice = [this](std::string_view line) { notices += std::string(line) + '\n'; },
         .before_reset =
             [this](const script::Outcome& /*outcome*/) {
               report = simulator.report();
               display_was_used = simulator.robot().display().visible();
               if (display_was_used) screen = simulator.robot().display().frame();
             }});
    const script::Outcome outcome = program.run(javascript(text));
    if (outcome.ending != script::Ending::finished) output += outcome.report();
  }

  hal::Simulator simulator;
  /// With the error, if there was one.
  std::string output;
  std::string notices;
  hal::Report report;
  bool display_was_used = false;
  hal::Image screen;
};

/// With its face `distance` from the sensors of a robot at the start.
inline hal::World wall_ahead(double distance) {
  const double x = hal::kFrontOfRobot.position.x + distance + 1;
  return {.walls = {{{x, -100}, {x, 100}, 2}}};
}

}  // namespace sinew::test
