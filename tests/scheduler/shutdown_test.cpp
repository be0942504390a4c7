// The end of a scheduler that the program owns. process_test.cpp has the end of the process.
#include <array>

#include "helpers.hpp"

namespace sinew::test {
namespace {

THREAD_TEST(Run, WaitsForEveryTaskButDaemonsWhichItCancels) {
  std::string trace;
  const auto result = run(options, [&] {
    go({.daemon = true}, [&] {
      const Finally guard([&] { trace += "daemon"; });
      hang();
    });
    go([&] { go([&] { sleep_for(1ms), trace += "grandchild "; }); });
    return std::make_unique<int>(7);
  });
  EXPECT_EQ(*result, 7);
  EXPECT_EQ(trace, "grandchild daemon");
}

THREAD_TEST(Run, CancelsTheOthersIfItsFunctionThrows) {
  bool was_cancelled = false;
  const auto first = [&] {
    go([&] { was_cancelled = throws<Cancelled>(hang); });
    fail_with("first");
  };
  EXPECT_EQ(error_of([&] { run(options, first); }), "first");
  EXPECT_TRUE(was_cancelled);
}

THREAD_TEST(Run, LeavesNoExceptionStateBehindHoweverOftenItIsCalled) {
  for (int round = 0; round < scaled(60); ++round) {
    std::atomic<int> in_flight{0};
    run(options, [&] {
      go({.daemon = true}, [&] {
        const Finally guard([&] { in_flight = std::uncaught_exceptions(); });
        hang();
      });
    });
    ASSERT_EQ(in_flight, 1);
    ASSERT_EQ(std::uncaught_exceptions(), 0);
  }
}

THREAD_TEST(Stop, UnwindsEveryTaskWhateverItIsDoing) {
  std::atomic<int> unwound{0};
  Mutex mutex;
  const std::array<std::function<void()>, 6> activities{
      hang,
      [] { yield_until([] { return false; }); },
      [] { sleep_for(1h); },
      [] { spawn(hang).join(); },
      [] { in_tasks(2, [](int /*i*/) { hang(); }); },
      [&] {
        const std::lock_guard guard(mutex);
        hang();
      },
  };
  for (int round = 0; round < scaled(20); ++round) {
    Scheduler scheduler(options);
    for (std::size_t i = 0; i < 24; ++i) {
      scheduler.go({.pinned = i % 5 == 0}, [&, i] {
        const Finally guard([&] {
          const Shield shield;  // a join of a cancelled task may return instead of throwing
          sleep_for(1us), ++unwound;
        });
        activities[i % activities.size()]();
      });
    }
    sleep_for(round % 10 * 30us);
    scheduler.stop();
    ASSERT_EQ(unwound.exchange(0), 24);
    for (const ProcessorStatistics& each : scheduler.statistics()) ASSERT_EQ(each.uncollected, 0U);
  }
}

THREAD_TEST(Stop, RefusesNewTasksFromInsideAndOutside) {
  const auto captured = std::make_shared<int>();
  Scheduler scheduler(options);
  const Task<bool> inside = scheduler.spawn([&] {
    scheduler.stop();
    return throws<Stopped>([&] { go([captured] {}); }) && throws<Cancelled>(hang);
  });
  EXPECT_TRUE(inside.join());
  scheduler.stop();
  scheduler.join();
  EXPECT_THROW(scheduler.spawn([captured] {}), Stopped);
  EXPECT_EQ(captured.use_count(), 1);
}

THREAD_TEST(Stop, RacingWithSubmittersRunsOrRefusesEachTask) {
  for (int round = 0; round < scaled(40); ++round) {
    std::atomic<int> accepted{0};
    std::atomic<int> ran{0};
    Scheduler scheduler(options);
    const auto submit_and_stop = [&](int count) {
      for (int i = 0; i < count; ++i) {
        if (throws<Stopped>([&] { scheduler.go([&] { ++ran, hang(); }); })) break;
        ++accepted;
      }
      scheduler.stop();
      EXPECT_GE(ran, accepted);
    };
    {
      const std::jthread first(submit_and_stop, 20);
      const std::jthread second(submit_and_stop, 20);
      submit_and_stop(round % 20);
    }
    ASSERT_EQ(ran, accepted);
  }
}

THREAD_TEST(Stop, MayFreeTheSchedulerUnderAThreadThatIsStillWakingIt) {
  Channel<std::function<void()>> jobs;
  const std::jthread waker([&] {
    for (const std::function<void()>& job : jobs) job();
  });
  for (int round = 0; round < scaled(60); ++round) {
    const auto promise = std::make_shared<Promise<int>>();
    const int result = run(options, [&] {
      jobs.send([promise, round] { promise->set_value(round); });
      return promise->get();
    });
    EXPECT_EQ(result, round);
  }
  jobs.close();
}

THREAD_TEST(Stop, MayFreeTheSchedulerBeforeAThreadThatUsedItEnds) {
  std::optional<Scheduler> scheduler(options);
  Promise<int> result;
  Promise<> freed;
  const std::jthread user([&] {
    result.set_value(scheduler->spawn([] { return 7; }).join());
    freed.get();
  });
  EXPECT_EQ(result.get(), 7);
  scheduler.reset();
  freed.set_value();
}

TASK_TEST(Schedulers, KeepTheirOwnTasksClocksAndEnds) {
  Scheduler simulated({.virtual_time = true});
  const auto hour_later = [] { return spawn([] { return sleep_for(1h), now(); }).join(); };
  EXPECT_EQ(simulated.spawn(hour_later).join(), TimePoint(1h));

  Channel<int> channel;
  const Task<bool> there =
      simulated.spawn([&] { return throws<Cancelled>([&] { channel.recv(); }); });
  simulated.stop();
  EXPECT_TRUE(there.join());
  EXPECT_FALSE(channel.try_send(1));
  EXPECT_FALSE(spawn(cancelled).join());
}

TASK_TEST(Schedulers, AreAwaitedWithoutBlockingTheCallersProcessor) {
  Channel<int> channel;
  Scope scope;
  scope.go([&] { channel.send(7); });
  EXPECT_EQ(run({.processors = 1}, [&] { return channel.recv(); }), 7);

  Scheduler other({.processors = 1});
  std::optional<int> last;
  other.go([&] {
    const Finally guard([&] { last = channel.recv(); });
    hang();
  });
  scope.go([&] { channel.send(8); });
  other.stop();
  EXPECT_EQ(last, 8);
}

THREAD_TEST(Stop, InsideABlockingCallDoesNotWaitForItsOwnTask) {
  Scheduler scheduler(options);
  const Task<bool> task = scheduler.spawn([&] {
    blocking([&] { scheduler.stop(); });
    return cancelled();
  });
  EXPECT_TRUE(task.join());
}

}  // namespace
}  // namespace sinew::test
