// Processors and the monitor going to sleep. A lost wake-up shows as a deadlock or a livelock.
#include <sinew/semaphore.hpp>
#include <sinew/sleep.hpp>
#include <sinew/timer.hpp>

#include "checks/props.hpp"
#include "runtime/scheduler/state.hpp"

namespace model {
namespace {

using namespace std::chrono_literals;

MODEL_CHECK(sleep_ends_for_work_in_the_inbox, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 1});
  scheduler.spawn(perhaps_sleep_in_reactor).join();
  perhaps_dawdle();
  const auto submit = [&] {
    require(scheduler.spawn([] { return 7; }).join() == 7, "a result is wrong");
  };
  const Plain other(submit);
  submit();
}

MODEL_CHECK(sleep_ends_for_work_in_the_order_sent, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 1});
  std::array<int, 2> started{};
  const auto submit = [&](int& own) {
    for (int count = 0; count < 3; ++count) {
      scheduler.go([&own, count] { require(own++ == count, "a task overtook an earlier one"); });
    }
  };
  {
    const Plain other([&] { submit(started[0]); });
    submit(started[1]);
  }
  scheduler.join();
  require(started == std::array{3, 3}, "a task was lost");
}

MODEL_CHECK(sleep_ends_for_a_timer_from_outside, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 1});
  sinew::Semaphore rung;
  scheduler.spawn(perhaps_sleep_in_reactor).join();
  sinew::Timer timer(scheduler, [&] { rung.release(); });
  perhaps_dawdle();
  timer.start(50us);
  rung.acquire();
}

MODEL_CHECK(sleep_of_the_monitor_ends_when_a_processor_is_busy, .runs = 1000) {
  sinew::Scheduler scheduler({.processors = 1, .max_processors = 2});
  perhaps_dawdle();
  Gate gate;
  const auto block_on_child = [&] {
    sinew::go([&] { gate.open(); });
    gate.pass();  // only the monitor can get the child to run
  };
  scheduler.go(block_on_child);
  scheduler.join();
}

MODEL_CHECK(sleep_leaves_no_searcher_counted, .runs = 600) {
  sinew::Scheduler scheduler({.processors = 2 + choose(2)});
  perhaps_dawdle();
  scheduler.go([] {
    for (int round = 0; round < 3; ++round) {
      sinew::go(sinew::yield);
      sinew::yield();
    }
  });
  scheduler.join();
  scheduler.stop();
  // One that stayed counted would stop all sharing of work for good.
  require(sinew::detail::SchedulerReference(scheduler)->idle.begin_search(), "a searcher is left");
}

}  // namespace
}  // namespace model
