// A program on a simulated robot, with its output kept.
#pragma once

#include <sinew/hal/simulator.hpp>
#include <sinew/script/program.hpp>

#include "support/fixture.hpp"

/// A test whose result no order of threads may change. It runs at 1, 2 and 8 processors in real
/// time, and under many seeds in virtual time.
#define RULE_TEST(suite, name)                                         \
  struct suite##name##Rule {                                           \
    static void check(bool virtual_time);                              \
  };                                                                   \
  TASK_TEST(suite, name) { suite##name##Rule::check(false); }          \
  SEEDED_TEST(suite##Seeded, name) { suite##name##Rule::check(true); } \
  void suite##name##Rule::check([[maybe_unused]] bool virtual_time)

namespace sinew::test {

struct Rig {
  /// ASan clears the shadow of a whole stack whenever it is used, so the default would be slow.
  static constexpr std::size_t kSmallStack = std::size_t{512} << 10;

  explicit Rig(std::size_t stack_size = kSmallStack)
      : program(simulator.robot(), {.output = [this](std::string_view text) { output += text; },
                                    .stack_size = stack_size}) {}

  hal::Motor& motor() { return simulator.robot().motor("M1"); }

  hal::Simulator simulator;
  std::string output;
  script::Program program;
};

}  // namespace sinew::test
