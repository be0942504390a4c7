// Finding an ordering bug that the usual order of tasks hides.
#include <cstdio>
#include <sinew/sinew.hpp>
#include <sinew/testing.hpp>
#include <stdexcept>

namespace {

void start_up() {
  bool calibrated = false;
  sinew::Scope scope;
  scope.go([&] { calibrated = true; });
  scope.go([&] {
    if (!calibrated) throw std::logic_error("drove before calibrating");
  });
}

}  // namespace

int main() {
  sinew::run({.processors = 1}, start_up);  // passes, by luck
  if (const auto failure = sinew::find_failing_seed(start_up, {.seeds = 100})) {
    std::printf("found: %s\n", failure->reason.c_str());
  }
}
