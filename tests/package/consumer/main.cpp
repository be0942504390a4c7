// A user's program, built against the installed package with link-time optimisation.

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <sinew/main.hpp>
#include <sinew/sinew.hpp>
#include <stdexcept>

namespace {

int sum_through_a_channel() {
  sinew::Channel<int> numbers;
  sinew::Scope scope;
  scope.go([&] {
    for (int i = 1; i <= 100; ++i) numbers.send(i);
    numbers.close();
  });
  int sum = 0;
  for (const int number : numbers) sum += number;
  return sum;
}

/// An optimiser that kept errno's address across the move would read the hog's value.
int errno_after_a_move() {
  for (;;) {
    const auto home = sinew::current_processor();
    std::atomic<bool> resumed = false;
    const auto hog = sinew::spawn({.processor = home}, [&] {
      errno = ERANGE;
      while (!resumed) {
      }
    });
    errno = EDOM;
    sinew::yield();
    const int error = errno;
    const bool moved = sinew::current_processor() != home;
    resumed = true;
    hog.join();
    if (moved) return error;
  }
}

}  // namespace

sinew::Options taskoptions() { return {.processors = 2}; }

int taskmain(int /*argc*/, char** /*argv*/) {
  std::printf("sum: %d\n", sum_through_a_channel());
  std::printf("errno after a move: %d\n", errno_after_a_move());
  try {
    sinew::spawn([] { throw std::runtime_error("from a task"); }).join();
  } catch (const std::runtime_error& error) {
    std::printf("error: %s\n", error.what());
  }
  return 0;
}
