// A robot program whose threads are written in C++.
#include <cstdio>
#include <sinew/hal/simulator.hpp>
#include <sinew/main.hpp>
#include <sinew/script/program.hpp>

using sinew::script::Thread;

sinew::Options taskoptions() { return {.virtual_time = true}; }

int taskmain(int /*argc*/, char** /*argv*/) {
  sinew::hal::Simulator simulator;
  sinew::script::Program program(simulator.robot());
  const sinew::script::Outcome outcome = program.run([](Thread& main) {
    main.start("scout",
               [](Thread& scout) { scout.send("main", scout.robot().sensor("D1").read()); });
    std::printf("clear for %d cm\n", std::any_cast<int>(main.receive()));
  });
  if (outcome.ending == sinew::script::Ending::finished) return 0;
  std::fprintf(stderr, "%s\n", outcome.report().c_str());
  return 1;
}
