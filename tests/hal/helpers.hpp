// What the tests of the devices and the simulator share.
#pragma once

#include <numbers>
#include <random>
#include <sinew/hal/simulator.hpp>
#include <sinew/sinew.hpp>

#include "support/fixture.hpp"
#include "support/probes.hpp"

namespace sinew::hal {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

inline constexpr double kFullSpeed = 550.0 / 360 * std::numbers::pi * 5.6;  // cm/s
inline constexpr double kFront = 8.75;
inline constexpr Color kRed{255, 0, 0};
inline constexpr Color kBlue{0, 0, 255};

/// With the face of a long wall this far ahead of the robot's front.
inline World wall_ahead(double gap) {
  const double x = kFront + gap + 1;
  return {.walls = {{{x, -1000}, {x, 1000}, 2}}};
}

inline void drive(Robot& robot, int left, int right, Duration length) {
  const Motor::Running left_run = robot.motor("M4").running_for(left, length);
  const Motor::Running right_run = robot.motor("M3").running_for(right, length);
  sleep_for(length);
}

using test::error_of;

/// Calls `read` with many damaged copies of `text`, and gives how many it refused.
template <class Read>
int count_refused_mutants(const std::string& text, int rounds, Read read) {
  const Names pieces{"",  "-",  "1e9", "99999", "0",    "nan",    ":",
                     " ", "\n", "\"",  "<",     "\xFF", "1e-300", std::string(1, '\0')};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string mutant = text;
    for (auto edits = 1 + random() % 2; edits > 0; --edits) {
      const std::size_t at = random() % mutant.size();
      const std::size_t length = random() % 3;
      mutant.replace(at, length, pieces[random() % pieces.size()]);
    }
    try {
      read(mutant);
    } catch (const InputError&) {
      ++refused;
    }
  }
  return refused;
}

}  // namespace sinew::hal
