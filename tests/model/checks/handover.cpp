// Tasks changing processors. Their stacks and records are plain memory, so the race detector sees
// any hand-over that does not publish them.
#include <sinew/channel.hpp>
#include <sinew/scope.hpp>
#include <sinew/sleep.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;

MODEL_CHECK(handover_to_a_thief_runs_each_task_once, .runs = 800) {
  constexpr int kTurns = 3;
  sinew::Scheduler scheduler({.processors = 2});
  std::array<int, 3> turns{};
  scheduler.go([&] {
    sinew::Scope scope;
    for (int& own : turns) {
      scope.go([&own] {
        while (++own < kTurns) sinew::yield();
        sinew::sleep_for(2us);
      });
    }
    if (either()) spend(30 * kMicrosecond);
  });
  scheduler.join();
  for (const int own : turns) require(own == kTurns, "a task was lost or run twice");
}

MODEL_CHECK(handover_to_a_waker_keeps_values_in_order, .runs = 800) {
  constexpr int kValues = 3;
  sinew::Scheduler scheduler({.processors = 2});
  sinew::Channel<int> channel(choose(2));
  int received = 0;
  scheduler.go([&] {
    for (const int value : channel) require(value == received++, "a value is out of order");
  });
  scheduler.go({.pinned = either()}, [&] {
    for (int value = 0; value < kValues; ++value) channel.send(value);
    channel.close();
  });
  scheduler.join();
  require(received == kValues, "a value was lost");
}

MODEL_CHECK(handover_from_a_stuck_processor_misses_nothing, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 1, .max_processors = 2});
  Gate stuck;
  Gate freed;
  const bool from_outside = either();
  scheduler.go([&] {
    if (!from_outside) {
      sinew::go([&] {
        sinew::sleep_for(100us);
        freed.open();
      });
      sinew::yield();
    }
    stuck.open();
    freed.pass();
  });
  stuck.pass();
  if (from_outside) scheduler.go([&] { freed.open(); });
  scheduler.join();
}

MODEL_CHECK(handover_from_a_retiring_processor_misses_nothing, .runs = 300) {
  sinew::Scheduler scheduler({.processors = 1, .max_processors = 2});
  const auto get_stuck = [](auto afterwards) {
    Gate freed;
    const sinew::Task<> helper = sinew::spawn([&] {
      freed.open();
      afterwards();
    });
    freed.pass();
    helper.join();
  };
  scheduler.go([&] {
    // The added processor is dismissed 100 ms later, while it has an alarm, a task or neither.
    const sinew::Duration rest = 95ms + choose(4) * 4ms;
    get_stuck([rest] {
      sinew::sleep_for(rest);
      sinew::spawn(spend, 2 * kMillisecond).join();
    });
    get_stuck([] {});
  });
  scheduler.join();
}

}  // namespace
}  // namespace model
