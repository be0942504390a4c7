// Fairness and priorities across processors, and how many threads stuck processors are given. These
// count turns and threads, and never go by how long anything takes.
#include <sched.h>

#include <future>

#include "helpers.hpp"

namespace sinew::test {
namespace {

void compute_for(Duration length) {
  for (const TimePoint end = now() + length; now() < end;) {
  }
}

void compute_until(const std::atomic<bool>& stop) {
  while (!stop) sched_yield();  // which leaves the thread runnable
}

/// Runs `fn` with default options, as on a machine with one core.
void run_on_one_core(const std::function<void()>& fn) {
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    run(fn);
  }).join();
}

PLAIN_TEST(Balance, NoTaskLosesItsPlaceWhenEveryTurnIsLong) {
  static constexpr int kTasks = 8;
  run({.processors = 2}, [] {
    std::atomic<int> turns{0};
    std::atomic<int> long_waits{0};
    in_tasks(kTasks, [&](int /*i*/) {
      for (int last = ++turns; last < 15 * kTasks;) {
        compute_for(3ms);
        yield();
        const int present = ++turns;
        if (present - std::exchange(last, present) > 3 * kTasks) ++long_waits;
      }
    });
    EXPECT_LE(long_waits, 2);  // the kernel may hold up a thread, and the task that it is running
  });
}

PLAIN_TEST(Balance, AWokenTaskOvertakesLongTurnsButDoesNotStarveThem) {
  static constexpr int kComputing = 6;
  run({.processors = 1}, [] {
    int turns = 0;
    Scope scope;
    for (int i = 0; i < kComputing; ++i) {
      scope.go([&] {
        for (;; yield()) ++turns, compute_for(3ms);
      });
    }
    // If the monitor is kept from its core, a long turn goes unnoticed. So ask for one success.
    for (int before = -kComputing; turns - std::exchange(before, turns) > 2;) sleep_for(1ms);

    for (int i = 0; i < 20; ++i) {
      scope.go([] {
        for (;;) sleep_for(1us);
      });
    }
    turns = 0;
    while (turns < 2 * kComputing) sleep_for(1ms);  // NOLINT(bugprone-infinite-loop): others count
    scope.cancel();
  });
}

/// Has `start` put tasks on processor 0, while a yielding task of `priority` keeps processor 1
/// busy. Returns when one of them has called `arrive` on processor 1.
void expect_migration_to_busy_processor(
    int priority, const std::function<void(Scope&, const std::function<void()>& arrive)>& start) {
  run({.processors = 2}, [&] {
    set_priority(kMaxPriority);
    std::atomic<bool> is_busy{false};
    Semaphore arrived;
    const std::function<void()> arrive = [&] {
      yield_until([] { return current_processor() == 1; });
      arrived.release();
    };
    Scope scope;
    scope.go({.priority = priority, .processor = 1},
             [&] { yield_until([&] { return is_busy = true, false; }); });
    scope.go({.processor = 0}, [&] {
      while (!is_busy) sleep_for(100us);
      start(scope, arrive);
    });
    arrived.acquire();
    scope.cancel();
  });
}

PLAIN_TEST(Balance, AHigherPriorityTakesAnotherProcessorFromALowerOne) {
  expect_migration_to_busy_processor(10, [](Scope& scope, const std::function<void()>& arrive) {
    for (int i = 0; i < 2; ++i) scope.go({.priority = 200}, std::cref(arrive));
  });
}

PLAIN_TEST(Balance, ATaskBehindAHigherPriorityJoinsItsEqualsElsewhere) {
  expect_migration_to_busy_processor(10, [](Scope& scope, const std::function<void()>& arrive) {
    scope.go({.priority = 10}, std::cref(arrive));
    set_priority(200);
    yield_until([] { return false; });
  });
}

PLAIN_TEST(Balance, ATaskBehindAStuckOneJoinsItsEqualsElsewhere) {
  expect_migration_to_busy_processor(10, [](Scope& scope, const std::function<void()>& arrive) {
    set_priority(10);
    yield();
    scope.go(std::cref(arrive));
    spin_until(cancelled);
  });
}

PLAIN_TEST(Balance, AWakeUpThatWasSentToAStuckProcessorKeepsItsPriority) {
  run({.processors = 2}, [] {
    set_priority(200);
    std::atomic<int> busy{0};
    Scope scope;
    scope.go({.priority = 100, .processor = 1}, [&] { ++busy, yield_until(cancelled); });
    for (int round = 0; round < 10; ++round) {
      Promise<> wake;
      std::atomic<bool> woke{false};
      const Task<> stuck = scope.spawn({.priority = 10, .processor = 0}, [&] {
        spin_until([&] { return busy == 1; });
        std::thread([&] { wake.set_value(); }).join();
        spin_until([&] { return woke.load(); });
      });
      wake.get();
      woke = true;
      stuck.join();
    }
    scope.cancel();
  });
}

PLAIN_TEST(AddedThreads, AreFewForTasksThatCompute) {
  Crowd computing;
  run_on_one_core([&] {
    in_tasks(30, [&](int i) {
      if (i % 2 == 0) sleep_for(1ms);
      computing.enter();
      compute_for(8ms);
      computing.leave();
    });
  });
  // Twice the cores, and the reserved one if the machine stalls for long. A sanitizer's locks can
  // make a thread look blocked.
  EXPECT_LE(computing.most(), kTsan || kAsan ? 8 : 3);
}

PLAIN_TEST(AddedThreads, ServeTimersDescriptorsAndHigherPrioritiesWhileAllOthersCompute) {
  run_on_one_core([] {
    std::atomic<bool> stop{false};
    std::atomic<int> started{0};
    Scope scope;
    const Finally stopper([&] { stop = true; });
    for (int i = 0; i < 20; ++i) scope.go([&] { ++started, compute_until(stop); });
    while (started < 2) sleep_for(1ms);

    const Pipe pipe;
    const PlainThread writer([&] { pipe.writer.write("x"); });
    std::array<char, 1> byte{};
    EXPECT_EQ(pipe.reader.read(byte), 1U);
    EXPECT_TRUE(spawn({.priority = 200}, [] { return true; }).join());
    EXPECT_LT(started, 20);
  });
}

PLAIN_TEST(AddedThreads, AreAsManyAsBlockedTasksNeed) {
  static constexpr int kTasks = 100;
  run([] {
    std::promise<void> all_started;
    const std::shared_future<void> gate = all_started.get_future();
    std::atomic<int> started{0};
    in_tasks(kTasks, [&](int /*i*/) {
      if (++started == kTasks) all_started.set_value();
      std::shared_future(gate).wait();
    });
    EXPECT_GE(std::ssize(statistics()), kTasks);
  });
}

}  // namespace
}  // namespace sinew::test
