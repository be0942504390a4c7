// Results, timeouts, clean-up and scopes, in virtual time.
#include <chrono>
#include <cstdio>
#include <iostream>
#include <sinew/sinew.hpp>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;

int slow_square(int value) {
  sinew::sleep_for(1min * value);
  return value * value;
}

void results_and_timeouts() {
  const sinew::Task<int> task = sinew::spawn({.name = "square"}, slow_square, 7);
  const std::optional<int> early = sinew::with_timeout(1min, [&] { return task.join(); });
  if (!early) std::printf("late, but it is %d\n", task.join());
}

void clean_up() {
  const sinew::Task<> worker = sinew::spawn([] {
    try {
      sinew::sleep_for(24h);
    } catch (const sinew::Cancelled&) {
      const sinew::Shield shield;
      sinew::sleep_for(1s);  // without the shield, this would throw too
      std::puts("cleaned up");
      throw;
    }
  });
  worker.cancel();
  worker.join();
}

void first_error_wins() {
  try {
    sinew::Scope scope({.limit = 4});
    for (int job = 0; job < 100; ++job) {
      scope.go([job] {
        if (slow_square(job) > 80) throw std::range_error("too large");
      });
    }
    scope.join();
  } catch (const std::range_error& error) {
    std::printf("every job has ended: %s\n", error.what());
  }
}

void inherited_context() {
  const sinew::TaskLocal<std::string> request{sinew::kInherited};
  *request = "r-17";
  const sinew::Task<> lookup = sinew::spawn({.name = "lookup"}, [&] {
    std::cout << sinew::current_task_name() << " works for " << *request << '\n';
  });
  lookup.join();
}

}  // namespace

int main() {
  sinew::run({.virtual_time = true}, [] {
    results_and_timeouts();
    clean_up();
    first_error_wins();
    inherited_context();
  });
}
