// Stealing from a fork. Forks and what their bodies write are plain memory, so the race detector
// sees a body that runs twice, and a fork that is freed under its thief.
#include <sinew/parallel.hpp>
#include <sinew/select.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

/// Long enough, at times, for the other processor to wake and steal.
void perhaps_compute() noexcept {
  if (either()) spend(choose(40) * kMicrosecond);
}

MODEL_CHECK(fork_join_runs_each_body_once, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 2});
  scheduler.go([] {
    std::array<int, 16> calls{};
    const std::size_t slow = calls.size() - 2 - choose(4);  // so that the two meet at the end
    sinew::parallel_for(0U, calls.size(), [&](std::size_t index) {
      if (index == slow) perhaps_compute();
      ++calls[index];
      // The engine cannot follow a mutant into a stack frame that has been reused.
      if (index + 1 == calls.size()) spend(10 * kMillisecond);
    });
    for (const int count : calls) require(count == 1, "a body was lost or run twice");
  });
  scheduler.join();
}

MODEL_CHECK(fork_join_frees_no_fork_under_a_thief, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 2});
  scheduler.go([] {
    std::array<int, 24> calls{};
    sinew::parallel_for(0U, calls.size() / 2, [&](std::size_t pair) {
      if (pair == 1) perhaps_compute();
      sinew::parallel_invoke([&] { ++calls[2 * pair]; }, [&] { ++calls[2 * pair + 1]; });
    });
    for (const int count : calls) require(count == 1, "a body was lost or run twice");
  });
  scheduler.join();
}

MODEL_CHECK(fork_join_ends_every_body_before_it_throws, .runs = 300) {
  sinew::Scheduler scheduler({.processors = 2});
  scheduler.go([] {
    std::array<bool, 3> is_running{};
    const unsigned failing = choose(is_running.size());
    bool has_thrown = false;
    try {
      sinew::parallel_for(0U, is_running.size(), [&](std::size_t index) {
        is_running[index] = true;
        perhaps_compute();
        is_running[index] = false;
        if (index == failing) throw failing;
        if (index < failing) sinew::wait_any({});
      });
    } catch (unsigned) {
      has_thrown = true;
    }
    require(has_thrown && is_running == std::array<bool, 3>{}, "the call ended too soon");
  });
  scheduler.join();
}

}  // namespace
}  // namespace model
