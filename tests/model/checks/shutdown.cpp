// Stopping a scheduler while its tasks, and threads outside it, are still at work.
#include <optional>
#include <sinew/semaphore.hpp>
#include <sinew/timer.hpp>

#include "checks/props.hpp"

namespace model {
namespace {

/// Counts the tasks that have been admitted and have not ended. It orders no memory.
class Headcount {
 public:
  /// Starts a task that calls `body` and then waits for ever, unless the scheduler refuses it.
  template <class Launcher, class Body>
  void start(Launcher&& launcher, Body body) {
    add(1);
    try {
      launcher.go([this, body] {
        const auto leave = [](Headcount* self) { self->add(-1); };
        const std::unique_ptr<Headcount, decltype(leave)> presence(this);
        body();
        never_.acquire();
      });
    } catch (const sinew::Stopped&) {
      add(-1);
    }
  }
  void require_none() { require(add(0) == 0, "a task has outlived its scheduler"); }

 private:
  int add(int change) { return count_.fetch_add(change, std::memory_order_relaxed); }

  std::atomic<int> count_{0};
  sinew::Semaphore never_;
};

MODEL_CHECK(shutdown_refuses_or_ends_a_task_from_outside, .runs = 1000) {
  Headcount tasks;
  sinew::Scheduler scheduler({.processors = 1});
  {
    const Plain starter([&] {
      tasks.start(scheduler, [] {});
      if (either()) scheduler.stop();
    });
    scheduler.stop();
  }
  tasks.require_none();
}

MODEL_CHECK(shutdown_finds_tasks_wherever_they_are, .runs = 1000) {
  Headcount tasks;
  sinew::Scheduler scheduler({.processors = 1 + choose(2)});
  Gate begun;
  tasks.start(scheduler, [&] {
    tasks.start(sinew::detail::Here(), sinew::yield);
    tasks.start(sinew::detail::Here(), [] {});
    begun.open();
    sinew::yield();
    tasks.start(sinew::detail::Here(), [] {});
  });
  begun.pass();
  if (either()) spend(10 * kMicrosecond);
  scheduler.stop();
  tasks.require_none();
}

MODEL_CHECK(shutdown_reaches_a_processor_that_is_being_added, .runs = 600) {
  Headcount tasks;
  sinew::Scheduler scheduler({.processors = 1, .max_processors = 2});
  Gate stuck;
  Gate freed;
  scheduler.go([&] {
    tasks.start(sinew::detail::Here(), [&] {
      freed.open();
      block(&freed, now() + 10 * kMillisecond);  // so that it joins a registry after step 3
    });
    stuck.open();
    if (!sinew::cancelled()) freed.pass();
  });
  stuck.pass();
  block(&kAlignedAllocation, now() + (either() ? 3 : 12) * kMillisecond);
  scheduler.stop();
  tasks.require_none();
}

MODEL_CHECK(shutdown_is_outlived_by_a_waker, .runs = 1000) {
  sinew::Semaphore semaphore;
  std::optional<sinew::Scheduler> scheduler(sinew::Options{.processors = 1});
  const sinew::Task<> task = scheduler->spawn([&] { semaphore.acquire(); });
  perhaps_dawdle();
  const Plain waker([&] { either() ? semaphore.release() : task.cancel(); });
  if (either()) scheduler->join();
  scheduler.reset();
}

MODEL_CHECK(shutdown_follows_the_last_task_of_a_run, .runs = 600) {
  Headcount daemons;
  int finished = 0;
  struct {
    static void go(std::function<void()> body) { sinew::go({.daemon = true}, std::move(body)); }
  } as_daemon;
  sinew::run({.processors = 2}, [&] {
    daemons.start(as_daemon, [] {});
    sinew::go([&] {
      sinew::yield();
      ++finished;
    });
  });
  require(finished == 1, "a task was cancelled before the end");
  daemons.require_none();
}

}  // namespace
}  // namespace model
