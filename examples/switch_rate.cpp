// Measures how fast one processor switches between two tasks.
#include <chrono>
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>

sinew::Options taskoptions() { return {.processors = 1}; }

int taskmain(int /*argc*/, char** /*argv*/) {
  using namespace std::chrono_literals;
  const sinew::TimePoint start = sinew::now();
  const auto take_turns = [start] {
    while (sinew::now() < start + 300ms) {
      for (int i = 0; i < 10'000; ++i) sinew::yield();
    }
  };
  sinew::Scope scope;
  scope.go(take_turns);
  scope.go(take_turns);
  scope.join();

  const double seconds = std::chrono::duration<double>(sinew::now() - start).count();
  const double rate = static_cast<double>(sinew::statistics()[0].switches) / seconds;
  std::printf("%.1f million context switches per second (%.1f ns each)\n", rate / 1e6, 1e9 / rate);
  return 0;
}
