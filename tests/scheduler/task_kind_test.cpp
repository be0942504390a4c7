// What the scheduler promises to any task, tried on both kinds.
#include "support/task_kind.hpp"

#include <poll.h>

#include <set>
#include <sinew/testing.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

void for_both_kinds(const std::function<void(TaskKind)>& check) {
  for (const TaskKind kind : kTaskKinds) {
    check(kind);
    ASSERT_FALSE(testing::Test::HasFailure()) << "in " << name_of(kind);
  }
}

Async<> await_cancellation(TaskKind kind) {
  if (kind == TaskKind::stackful) hang();
  co_await selecting_any({});
}

VIRTUAL_TEST(BothKinds, KnowWhyTheyWereCancelledAndCleanUp) {
  for_both_kinds([](TaskKind kind) {
    std::vector<CancelReason> reasons;
    const auto body = [&]() -> Async<int> {
      const Finally note([&] { reasons.push_back(cancel_reason()); });
      co_await await_cancellation(kind);
      co_return 1;
    };
    const Task<int> task = spawn_as(kind, body);
    settle();
    task.cancel();
    EXPECT_THROW(task.join(), TaskCancelled);
    EXPECT_FALSE(spawn_as(kind, [&] { return within_as(kind, 1s, body()); }).join());
    EXPECT_EQ(reasons, (std::vector{CancelReason::requested, CancelReason::deadline}));
  });
}

VIRTUAL_TEST(BothKinds, RunAndAreWokenInOrderOfPriority) {
  for_both_kinds([](TaskKind kind) {
    std::vector<int> order;
    Semaphore permits;
    Scope scope;
    for (const int level : {10, 30, 20}) {
      go_as(kind, scope, {.priority = level}, [&]() -> Async<> {
        co_await yield_as(kind);
        order.push_back(priority());
        set_priority(100 - priority());
        co_await wait_as(kind, permits.acquiring());
        order.push_back(priority());
      });
    }
    for (int turn = 0; turn < 3; ++turn) settle(), permits.release();
    scope.join();
    EXPECT_EQ(order, (std::vector{30, 20, 10, 90, 80, 70}));
  });
}

VIRTUAL_TEST(BothKinds, InheritPriorityAlongAChainOfMutexesWhileParked) {
  for_both_kinds([](TaskKind kind) {
    std::array<Mutex, 2> mutexes;
    std::vector<int> levels;
    Scope scope;
    const auto start = [&](int level, Mutex* held, Mutex* wanted) {
      go_as(kind, scope, {.priority = level}, [&, held, wanted]() -> Async<> {
        if (held != nullptr) held->lock();
        if (wanted != nullptr) {
          co_await wait_as(kind, wanted->locking());
          wanted->unlock();
        } else {
          co_await sleep_as(kind, 1s);
        }
        if (held == nullptr) co_return;
        levels.push_back(priority());
        held->unlock();
        levels.push_back(priority());
      });
      settle();
    };
    start(10, &mutexes.front(), nullptr);
    start(20, &mutexes.back(), &mutexes.front());
    start(200, nullptr, &mutexes.back());
    scope.join();
    EXPECT_EQ(levels, (std::vector{200, 10, 200, 20}));
  });
}

VIRTUAL_TEST(BothKinds, HoldTheMutexAgainHoweverAWaitForAConditionEnds) {
  for_both_kinds([](TaskKind kind) {
    Mutex mutex;
    ConditionVariable changed;
    std::string endings;
    const Task<> waiter = spawn_as(kind, [&]() -> Async<> {
      std::unique_lock guard(mutex);
      const auto await_change = [&]() -> Async<> {
        const Finally check([&] { endings += guard.owns_lock() ? "held " : "free "; });
        co_await call_as(
            kind, [&] { changed.wait(guard); }, [&] { return changed.waiting(guard); });
        endings += "notified ";
      };
      co_await within_as(kind, 1s, await_change());
      co_await await_change();
      co_await await_change();
    });
    // Each wait ends while the mutex is taken, so the waiter has to park for that too.
    const auto while_locked = [&](const std::function<void()>& end_the_wait) {
      settle();
      const std::lock_guard guard(mutex);
      const std::size_t before = endings.size();
      end_the_wait();
      settle();
      trim();
      EXPECT_EQ(resources().stacks, kind == TaskKind::stackful ? 2U : 1U);
      EXPECT_EQ(endings.size(), before);
    };
    while_locked([] { sleep_for(2s); });
    while_locked([&] { changed.notify_one(); });
    while_locked([&] { waiter.cancel(); });
    waiter.join();
    EXPECT_EQ(endings, "held notified held held ");
  });
}

TASK_TEST(BothKinds, KeepTheirIdentityAndLocalsAndPassThemDown) {
  for_both_kinds([](TaskKind kind) {
    const TaskLocal<int> inherited{kInherited};
    const TimePoint deadline = now() + 1h;
    std::atomic<int> checked{0};
    const auto child = [&]() -> Async<> {
      co_await sleep_as(kind, 50us);
      EXPECT_EQ(std::to_string(*inherited), current_task_name());
      EXPECT_EQ(current_deadline(), deadline);
      EXPECT_EQ(priority(), 77);
      ++checked;
    };
    const auto parent = [&](int number) -> Async<> {
      const std::uint64_t id = current_task_id();
      const std::string name = std::to_string(*inherited = number);
      co_await yield_as(kind);
      Scope scope;
      for (const TaskKind each : kTaskKinds) go_as(each, scope, {.name = name}, child);
      co_await join_as(kind, scope);
      EXPECT_EQ(current_task_id(), id);
      EXPECT_EQ(*inherited, number);
    };
    Scope scope;
    for (int number = 0; number < 20; ++number) {
      go_as(kind, scope, {.priority = 77},
            [&, number] { return within_as(kind, deadline, parent(number)); });
    }
    scope.join();
    EXPECT_EQ(checked, 40);
  });
}

VIRTUAL_TEST(BothKinds, SleepTickAndYieldInExactVirtualTime) {
  for_both_kinds([](TaskKind kind) {
    const TimePoint start = now();
    spawn_as(kind, [&]() -> Async<> {
      co_await sleep_as(kind, 24h);
      Ticker ticker(1s);
      co_await sleep_as(kind, 2500ms);
      const std::uint64_t skipped = co_await wait_as(kind, ticker.ticking());
      EXPECT_EQ(skipped, 1U);
      co_await wait_as(kind, ticker.ticking());
      for (int turn = 0; turn < 5; ++turn) co_await yield_as(kind);
    }).join();
    EXPECT_EQ(now() - start, 24h + 3s + 5us);
  });
}

/// Writes down every switch, with the processor's time and what the task waits for.
struct SwitchLog final : TaskListener {
  void note(const TaskInfo& task, std::string_view what) {
    if (task.name() == "main") return;
    text.append(task.name()).append(" ").append(what.substr(0, what.find("0x")));
    text += " at " + std::to_string((now() - start).count()) + '\n';
  }
  void on_create(const TaskInfo& task) override { note(task, "is created"); }
  void on_resume(const TaskInfo& task, std::size_t /*processor*/) override { note(task, "runs"); }
  void on_suspend(const TaskInfo& task, std::string_view wait) override { note(task, wait); }
  void on_end(const TaskInfo& task) override { note(task, "ends"); }
  void on_activity(const TaskInfo& task, std::string_view what) override { note(task, what); }
  void on_activity_end(const TaskInfo& task) override { note(task, "is done"); }

  TimePoint start = now();
  std::string text;
};

/// What a listener hears of a few tasks that contend for a mutex and select on a channel.
std::string switches_of(TaskKind kind, std::optional<std::uint64_t> seed) {
  return run({.virtual_time = true, .seed = seed}, [&] {
    SwitchLog log;
    const Listening listening(log);
    Mutex mutex;
    Channel<int> channel;
    const auto trade = [&]() -> Async<> {
      const Activity activity("trades");
      for (int turn = 0; turn < 3; ++turn) {
        co_await wait_as(kind, mutex.locking());
        co_await yield_as(kind);
        mutex.unlock();
        co_await select_as(kind, on(channel.sending(turn), kNothing),
                           on(channel.receiving(), kNothing), on(after(1ms), kNothing));
      }
    };
    Scope scope;
    for (const char* const name : {"a", "b", "c"}) go_as(kind, scope, {.name = name}, trade);
    scope.join();
    return log.text;
  });
}

PLAIN_TEST(BothKinds, GiveAListenerTheSameSwitchesUnderEachSeed) {
  const std::string unshuffled = switches_of(TaskKind::stackless, std::nullopt);
  EXPECT_CONTAINS(unshuffled, "b to lock mutex");
  EXPECT_EQ(unshuffled, switches_of(TaskKind::stackful, std::nullopt));
  std::set<std::string> orders;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const std::string order = switches_of(TaskKind::stackless, seed);
    ASSERT_EQ(order, switches_of(TaskKind::stackful, seed)) << "with seed " << seed;
    orders.insert(order);
  }
  EXPECT_GT(orders.size(), 20U);
}

PLAIN_TEST(BothKinds, RunOnTheThreadAndByTheClockOfAHost) {
  for_both_kinds([](TaskKind kind) {
    TimePoint time{};
    HostedScheduler host({.clock = [&] { return time; }});
    const Pipe pipe;
    const Task<pid_t> task = spawn_as(kind, host, {}, [&]() -> Async<pid_t> {
      co_await sleep_as(kind, 1h);
      co_await wait_as(kind, pipe.reader.readable());
      co_return gettid();
    });
    host.run_ready();
    EXPECT_EQ(host.next_deadline(), time + 1h);
    time += 1h;
    host.run_ready();
    EXPECT_FALSE(task.done());
    pipe.writer.write("x");
    pollfd polled{host.descriptor(), POLLIN, 0};
    while (!task.done() && poll(&polled, 1, -1) == 1) host.run_ready();
    EXPECT_EQ(task.join(), gettid());
  });
}

TASK_TEST(BothKinds, StayOnTheirThreadWhilePinned) {
  for_both_kinds([](TaskKind kind) {
    Channel<int> channel;
    const auto stay = [&]() -> Async<> {
      const pid_t thread = gettid();
      for (int turn = 0; turn < scaled(200); ++turn) {
        co_await select_as(kind, on(channel.sending(turn), kNothing),
                           on(channel.receiving(), kNothing), on(after(20us), kNothing));
        co_await yield_as(kind);
        EXPECT_EQ(gettid(), thread);
      }
    };
    Scope scope;
    for (int pair = 0; pair < 4; ++pair) {
      go_as(kind, scope, {.pinned = true}, stay);
      go_as(kind, scope, {}, [&]() -> Async<> {
        const Pin pin;
        co_await stay();
      });
    }
  });
}

THREAD_TEST(BothKinds, AreCancelledByAShutdownWhichWaitsForTheirCleanUp) {
  for_both_kinds([&](TaskKind kind) {
    constexpr int kTasks = 30;
    std::atomic<int> cleaned{0};
    WaitGroup begun(kTasks);
    const auto serve = [&](int number) -> Async<> {
      try {
        begun.done();
        if (number % 2 == 0) co_await await_cancellation(kind);
        while (true) co_await yield_as(kind);
      } catch (const Cancelled&) {
        EXPECT_EQ(cancel_reason(), CancelReason::shutdown);
      }
      co_await shielded(sleep_as(kind, 1ms));
      ++cleaned;
    };
    Scheduler scheduler(options);
    for (int number = 0; number < kTasks; ++number) {
      go_as(kind, scheduler, {.daemon = true}, [&, number] { return serve(number); });
    }
    begun.wait();
    scheduler.join();
    scheduler.stop();
    EXPECT_EQ(cleaned, kTasks);
    EXPECT_THROW(go_as(kind, scheduler, {}, [&] { return serve(0); }), Stopped);
  });
}

PLAIN_TEST(BothKinds, AreReportedWhenTheyStallUnderASeed) {
  for_both_kinds([](TaskKind kind) {
    const auto stall = [&] {
      Semaphore never;
      spawn_as(kind, [&]() -> Async<> { co_await wait_as(kind, never.acquiring()); }).join();
    };
    testing::internal::CaptureStderr();
    const std::optional<SeedFailure> failure = find_failing_seed(stall, {.seeds = 1});
    testing::internal::GetCapturedStderr();
    EXPECT_CONTAINS(failure.value_or(SeedFailure{}).reason, "stall");
  });
}

}  // namespace
}  // namespace sinew::test
