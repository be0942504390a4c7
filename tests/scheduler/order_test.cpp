// Who runs next: order, fairness, priorities and their inheritance.
#include <algorithm>
#include <array>

#include "helpers.hpp"

namespace sinew::test {
namespace {

PLAIN_TEST(Order, EqualTasksStartAndReturnFromYieldFirstInFirstOut) {
  for (const bool virtual_time : {false, true}) {
    std::vector<int> turns;
    static constexpr int kTasks = 300;
    run({.processors = 1, .virtual_time = virtual_time}, [&] {
      for (int i = 0; i < kTasks; ++i) {
        go([&turns, i] {
          for (int round = 0; round < 3; ++round, yield()) turns.push_back(round * kTasks + i);
        });
      }
    });
    EXPECT_EQ(turns.size(), 3U * kTasks);
    EXPECT_TRUE(std::ranges::is_sorted(turns));
  }
}

PLAIN_TEST(Order, TasksFromOneThreadStartInTheOrderGiven) {
  std::vector<int> starts;
  Scheduler scheduler({.processors = 1});
  for (int i = 0; i < scaled(2000); ++i) scheduler.go([&starts, i] { starts.push_back(i); });
  scheduler.join();
  EXPECT_EQ(std::ssize(starts), scaled(2000));
  EXPECT_TRUE(std::ranges::is_sorted(starts));
}

/// Counts the branches that are waiting for their children at once, each on a stack of its own.
struct WaitGroupTree {
  long sum(long first, long count) {
    if (count == 1) return first;
    most_branches = std::max(most_branches, ++branches);
    long total = 0;
    WaitGroup children(10);
    for (long child = 0; child < 10; ++child) {
      go([&, child] { total += sum(first + child * count / 10, count / 10), children.done(); });
    }
    children.wait();
    --branches;
    return total;
  }

  int branches = 0;
  int most_branches = 0;
};

VIRTUAL_TEST(Order, ATreeOfWaitGroupsRunsDepthFirst) {
  WaitGroupTree tree;
  EXPECT_EQ(tree.sum(0, 10'000), 10'000 * 9'999 / 2);
  EXPECT_EQ(tree.most_branches, 4);
}

VIRTUAL_TEST(Order, OnlyAWaitForOnesOwnTasksRunsThemAhead) {
  std::string trace;
  WaitGroup gate(1);
  Scope scope;
  scope.go([&] { gate.wait(), trace += "gated "; });
  scope.go([&] {
    WaitGroup children(2);
    go([&] { trace += "first ", children.done(); });
    go([&] { trace += "second ", gate.done(), children.done(); });
    children.wait();
    trace += "parent ";
  });
  scope.go([&] { trace += "older "; });
  scope.join();
  EXPECT_EQ(trace, "first second parent older gated ");
}

/// A tree that is too large ever to be finished, unless `stop` is set.
void branch_until(const bool& stop, int depth) {
  if (stop || depth == 0) return;
  WaitGroup children(4);
  for (int child = 0; child < 4; ++child)
    go([&] { branch_until(stop, depth - 1), children.done(); });
  children.wait();
}

PLAIN_TEST(Order, ATreeOfWaitGroupsStarvesNobody) {
  run({.processors = 1}, [] {
    bool stop = false;
    Scope scope;
    scope.go([&] { branch_until(stop, 30); });
    scope.go([&] { stop = true; });
    scope.join();
    EXPECT_TRUE(stop);
  });
}

using Flag = std::atomic<bool>;

void rally(const Flag& stop) {
  Channel<int> ball;
  const Task<> partner = spawn([&] {
    while (ball.recv() && ball.send(0)) {
    }
  });
  while (!stop && ball.send(0) && ball.recv()) {
  }
  ball.close();
  partner.join();
}

void relay(const Flag& stop, Promise<>& ended) {
  if (stop) return ended.set_value();
  go(relay, std::cref(stop), std::ref(ended));
}

void repost(const Flag& stop) {
  Promise<> ended;
  std::function<void()> callback;
  Event event(std::ref(callback));
  callback = [&] { stop ? ended.set_value() : static_cast<void>(event.post()); };
  event.post();
  ended.get();
}

/// Ways to keep a processor busy until told to stop. A starved victim would never tell them.
const std::array<void (*)(const Flag&), 6> kHogs{
    [](const Flag& stop) { yield_until([&] { return stop.load(); }); },
    [](const Flag& stop) {
      while (!stop) sleep_until(TimePoint());
    },
    [](const Flag& stop) {
      while (!stop) spawn([] {}).join();
    },
    [](const Flag& stop) {
      Promise<> ended;
      relay(stop, ended);
      ended.get();
    },
    rally,
    repost,
};

void expect_to_outlast_every_hog(const std::function<void()>& victim) {
  for (const auto hog : kHogs) {
    Flag stop{false};
    const Task<> busy = spawn(hog, std::cref(stop));
    yield();
    victim();
    EXPECT_FALSE(busy.done());
    stop = true;
    busy.join();
  }
}

void yield_and_start_a_task() {
  for (int i = 0; i < 3; ++i) yield();
  Promise<> started;
  go([&] { started.set_value(); });
  started.get();
}

TASK_TEST(Fairness, NoReadyTaskStarves) { expect_to_outlast_every_hog(yield_and_start_a_task); }

VIRTUAL_TEST(Fairness, NoReadyTaskStarvesInVirtualTime) {
  if (kTsan) GTEST_SKIP() << "with no clock to end it, a run of joins takes minutes under TSan";
  expect_to_outlast_every_hog(yield_and_start_a_task);
}

TASK_TEST(Fairness, NoDueTimerStarves) {
  expect_to_outlast_every_hog([] { sleep_for(1ms); });
}

THREAD_TEST(Fairness, NoTaskFromAnotherThreadStarves) {
  Scheduler scheduler(options);
  const auto submit = [&] { const PlainThread thread([&] { scheduler.spawn([] {}).join(); }); };
  scheduler.spawn(expect_to_outlast_every_hog, submit).join();
}

PLAIN_TEST(Fairness, ATaskFromAnotherThreadWaitsOneRoundOfYieldsAtMost) {
  run({.processors = 1}, [] {
    Scope scope;
    for (int i = 0; i < 10; ++i) scope.go(yield_until, [] { return false; });
    for (int round = 0; round < 20; ++round) {
      for (int i = 0; i < scaled(200); ++i) yield();
      Flag ran{false};
      Promise<> sent;
      scope.go([&] { sent.get(), ran = true; });
      yield();
      std::thread([&] { sent.set_value(); }).join();
      yield(), yield();
      ASSERT_TRUE(ran);
    }
    scope.cancel();
  });
}

VIRTUAL_TEST(Priority, IsInheritedByChildrenUnlessGiven) {
  EXPECT_EQ(priority(), 128);
  EXPECT_EQ(spawn({.priority = 255}, [] { return spawn(priority).join(); }).join(), 255);
  set_priority(0);
  EXPECT_EQ(spawn(priority).join(), 0);
  EXPECT_EQ(spawn({.priority = 9}, priority).join(), 9);
}

VIRTUAL_TEST(Priority, OrdersTasksAtEveryLevelAndEqualsInTurn) {
  std::vector<std::pair<int, int>> ran;
  for (int i = 0; i < 512; ++i) {
    go({.priority = i * 37 % 256}, [&ran, i] { ran.emplace_back(-priority(), i); });
  }
  settle();
  EXPECT_EQ(ran.size(), 512U);
  EXPECT_TRUE(std::ranges::is_sorted(ran));
}

VIRTUAL_TEST(Priority, ActsAtTheNextSwitchAndYieldNeverGivesWayToLess) {
  std::string trace;
  go({.priority = 127}, [&] { trace += "low "; });
  go({.priority = 129}, [&] { trace += "high "; });
  trace += "self ";
  for (int i = 0; i < 5000; ++i) yield();
  set_priority(126);
  trace += "self ";
  yield();
  EXPECT_EQ(trace, "self high self low ");
}

VIRTUAL_TEST(Priority, OutranksAWokenOrJoinedTask) {
  std::string trace;
  Promise<> wake;
  go({.priority = 10}, [&] { wake.get(), trace += "woken "; });
  settle();
  go({.priority = 20}, [&] { trace += "high "; });
  wake.set_value();
  spawn({.priority = 5}, [&] { trace += "joined "; }).join();
  EXPECT_EQ(trace, "high woken joined ");
}

VIRTUAL_TEST(Priority, KeepsAControlLoopOnTimeAmongManyBusyTasks) {
  Scope busy;
  for (int i = 0; i < scaled(1000); ++i) {
    busy.go({.priority = 10}, [] { yield_until([] { return false; }); });
  }
  Ticker ticker(1ms);
  for (int i = 0; i < 10; ++i) {
    const TimePoint due = ticker.next();
    ticker.tick();
    EXPECT_LE(now() - due, 1us);  // the one yield that was under way
  }
  busy.cancel();
}

VIRTUAL_TEST(Inheritance, LetsAHolderRunAheadOfTheMiddleUntilItUnlocks) {
  std::string trace;
  Mutex mutex;
  Scope scope;
  set_priority(10);
  mutex.lock();
  scope.go({.priority = 20}, [&] { trace += "middle "; });
  scope.go({.priority = 30}, [&] {
    const std::lock_guard guard(mutex);
    trace += "high ";
  });
  yield();  // the holder is in the run queue as it inherits
  EXPECT_EQ(priority(), 30);
  EXPECT_EQ(spawn({.priority = 40}, priority).join(), 40);
  trace += "holder ";
  mutex.unlock();
  EXPECT_EQ(priority(), 10);
  yield();
  EXPECT_EQ(trace, "holder high middle ");
}

void lock_briefly(Mutex& mutex) {
  wait(mutex.locking());
  mutex.unlock();
}

SEEDED_TEST(Inheritance, PassesThroughAChainAndEndsWhenTheWaiterGivesUp) {
  std::array<Mutex, 4> mutexes;
  Scope scope;
  set_priority(1);
  const std::lock_guard first(mutexes[0]);
  for (std::size_t i = 1; i < mutexes.size(); ++i) {
    scope.go({.priority = 2}, [&, i] {
      const std::lock_guard own(mutexes[i]);
      const std::lock_guard previous(mutexes[i - 1]);
    });
    settle();
  }
  EXPECT_EQ(priority(), 2);
  scope.go({.priority = 100}, [&] { with_timeout(1s, [&] { lock_briefly(mutexes.back()); }); });
  const Task<> highest = scope.spawn({.priority = 200}, lock_briefly, std::ref(mutexes.back()));
  settle();
  EXPECT_EQ(priority(), 200);
  highest.cancel();
  settle();
  EXPECT_EQ(priority(), 100);
  sleep_for(2s);
  EXPECT_EQ(priority(), 2);
}

VIRTUAL_TEST(Inheritance, IsTheHighestOfAllLoansAndTheTasksOwnPriority) {
  Mutex first;
  Mutex second;
  Scope scope;
  std::lock(first, second);
  scope.go({.priority = 200}, lock_briefly, std::ref(first));
  scope.go({.priority = 150}, lock_briefly, std::ref(second));
  settle();
  set_priority(250);
  EXPECT_EQ(priority(), 250);
  set_priority(5);
  EXPECT_EQ(priority(), 200);
  first.unlock();
  EXPECT_EQ(priority(), 150);
  second.unlock();
  EXPECT_EQ(priority(), 5);
}

VIRTUAL_TEST(Inheritance, MovesAParkedHolderUpItsQueue) {
  std::string trace;
  Mutex mutex;
  Semaphore permits;
  Scope scope;
  scope.go({.priority = 20}, [&] { permits.acquire(), trace += "middle "; });
  scope.go({.priority = 10}, [&] {
    const std::lock_guard guard(mutex);
    permits.acquire();
    trace += "holder ";
  });
  settle();
  scope.go({.priority = 30}, lock_briefly, std::ref(mutex));
  for (int i = 0; i < 2; ++i) settle(), permits.release();
  scope.join();
  EXPECT_EQ(trace, "holder middle ");
}

TASK_TEST(Inheritance, LeavesNoLoanBehindUnderContention) {
  std::array<Mutex, 3> mutexes;
  std::array<int, 3> counts{};
  in_tasks_and_threads(8, [&](int i) {
    if (current_processor()) set_priority(i * 30);
    const int own = priority();
    for (int round = 0; round < scaled(1000); ++round) {
      {
        const auto outer = static_cast<std::size_t>(i + round) % 2;
        const std::lock_guard guard(mutexes[outer]);
        ++counts[outer];
        if (with_timeout(round % 50 * 1us, [&] { wait(mutexes[2].locking()); })) {
          if (round % 8 == 0) sleep_for(1us);
          ++counts[2];
          mutexes[2].unlock();
        }
        ASSERT_GE(priority(), own);
      }
      ASSERT_EQ(priority(), own);
    }
  });
  EXPECT_EQ(counts[0] + counts[1], 8 * scaled(1000));
}

VIRTUAL_TEST(Priority, AStarvedWaiterDoesNotKeepAFreeMutexFromAHigherOne) {
  set_priority(200);
  Mutex mutex;
  std::string trace;
  const auto take = [&](const char* name) {
    const std::lock_guard lock(mutex);
    trace += name;
  };
  Scope scope;
  mutex.lock();
  scope.go({.priority = 10}, take, "low");
  settle();
  mutex.unlock();  // wakes the low task, which the loop below keeps from running
  mutex.lock();
  scope.go({.priority = 100}, [&] {
    yield_until([] { return now() > TimePoint(5ms); });
    trace += "middle ";
  });
  scope.go({.priority = 150}, take, "high ");
  settle();
  mutex.unlock();
  scope.join();
  EXPECT_EQ(trace, "high middle low");
}

}  // namespace
}  // namespace sinew::test
