// Cancellation, timeouts and shields. every_wait_test.cpp tries them on each primitive.
#include <istream>
#include <type_traits>

#include "helpers.hpp"

namespace sinew::test {
namespace {

static_assert(!std::is_base_of_v<std::exception, Cancelled>);

void wait_for_a_notification() {
  Mutex mutex;
  ConditionVariable never;
  std::unique_lock guard(mutex);
  const Finally check([&] { EXPECT_FALSE(mutex.try_lock()); });
  never.wait(guard, [] { return false; });
}

void wait_for_room_in_a_scope() {
  Scope scope({.limit = 1});
  scope.go(hang);
  // A deadline may end the first child before this call, which then need not wait.
  scope.go([] { EXPECT_EQ(cancel_reason(), CancelReason::deadline) << "started past the limit"; });
}

void wait_for_another_scheduler() {
  Scheduler other({.processors = 1});
  other.go(hang);
  other.join();
}

TASK_TEST(Cancel, EndsEveryEndlessWait) {
  const std::initializer_list<void (*)()> waits{
      hang,
      [] { sleep_for(1h); },
      [] { sleep_for(std::chrono::hours::max()); },
      [] { sleep_until(TimePoint::max()); },
      [] { Ticker(1h).tick(); },
      [] { yield_until([] { return false; }); },
      [] { select(on(after(1h), [] {}), on(after(2h), [] {})); },
      [] { Selector().wait(); },
      [] { with_timeout(1h, hang); },
      [] { in_tasks(2, [](int /*i*/) { hang(); }); },
      [] { run({.processors = 1}, hang); },
      wait_for_a_notification,
      wait_for_room_in_a_scope,
      wait_for_another_scheduler,
  };
  int position = 0;
  for (const auto endless : waits) {
    const Task<bool> task = spawn([=] {
      const bool present = throws<Cancelled>(endless);
      return throws<Cancelled>(endless) && present;
    });
    sleep_for(100us);  // so that it is most likely waiting; either way is right
    task.cancel();
    EXPECT_TRUE(task.join()) << "wait " << position;
    EXPECT_FALSE(with_timeout(100us, endless)) << "wait " << position;
    ++position;
  }
}

VIRTUAL_TEST(Cancel, LetsAnUnstartedTaskRunToItsFirstWait) {
  std::string trace;
  const Task<> task = spawn([&] { trace += "before ", yield(), trace += "after "; });
  task.cancel();
  task.cancel();
  task.join();
  EXPECT_EQ(trace, "before ");
}

TASK_TEST(Cancel, ShowsAtAJoinOnlyIfTheResultIsMissing) {
  const Task<int> cut_short = spawn([] { return hang(), 1; });
  const Task<int> recovered = spawn([] { return throws<Cancelled>(hang) ? 2 : 0; });
  cut_short.cancel();
  recovered.cancel();
  EXPECT_THROW(cut_short.join(), TaskCancelled);
  EXPECT_EQ(recovered.join(), 2);
  EXPECT_FALSE(cancelled());
}

VIRTUAL_TEST(Cancel, OfAJoinerSparesTheJoinedTask) {
  const Task<int> joined = spawn([] { return sleep_for(1h), 1; });
  run_cancelled([&] { joined.join(); });
  EXPECT_EQ(joined.join(), 1);
}

VIRTUAL_TEST(Cancel, OutlastsAStreamThatSwallowsIt) {
  struct Stuck : std::streambuf {
    int_type underflow() override { return hang(), traits_type::eof(); }
  };
  run_cancelled([] {
    Stuck buffer;
    std::istream stream(&buffer);
    stream.get();
    EXPECT_TRUE(stream.bad());
    EXPECT_TRUE(cancelled());
    EXPECT_THROW(throw_if_cancelled(), Cancelled);
    EXPECT_THROW(yield(), Cancelled);
  });
}

VIRTUAL_TEST(Cancel, LetsDestructorsWaitWhileUnwinding) {
  int in_flight = -1;
  run_cancelled([&] {
    const Finally guard([&] {
      sleep_for(1s);
      yield();
      EXPECT_FALSE(with_timeout(1s, hang));
      in_flight = std::uncaught_exceptions();
    });
    hang();
  });
  EXPECT_EQ(in_flight, 1);
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}

VIRTUAL_TEST(Cancel, NeverInterruptsTakingALock) {
  Mutex mutex;
  SharedMutex shared;
  const std::initializer_list<std::function<void()>> lockers{
      [&] { mutex.lock(), mutex.unlock(); },
      [&] { shared.lock(), shared.unlock(); },
      [&] { shared.lock_shared(), shared.unlock_shared(); },
  };
  for (const std::function<void()>& locker : lockers) {
    std::lock(mutex, shared);
    const Task<bool> task = spawn([&] { return locker(), cancelled(); });
    settle();
    task.cancel();
    settle();
    EXPECT_FALSE(task.done());
    mutex.unlock();
    shared.unlock();
    EXPECT_TRUE(task.join());
  }
}

VIRTUAL_TEST(Shield, HidesCancellationUntilTheOutermostHasGone) {
  run_cancelled([] {
    {
      const Shield outer;
      {
        const Shield inner;
      }
      EXPECT_FALSE(cancelled());
      EXPECT_NO_THROW(sleep_for(1s));
      EXPECT_FALSE(with_timeout(1s, hang));
    }
    EXPECT_THROW(yield(), Cancelled);
  });
}

VIRTUAL_TEST(Shield, DefersATimeoutFromOutside) {
  const TimePoint start = now();
  EXPECT_FALSE(with_timeout(1s, [] {
    {
      const Shield shield;
      sleep_for(5s);
    }
    hang();
  }));
  EXPECT_EQ(now() - start, 5s);
}

VIRTUAL_TEST(Timeout, GivesTheResultEvenALateOne) {
  EXPECT_EQ(with_timeout(1s, [] { return 1; }), 1);
  EXPECT_EQ(with_timeout(1s, [] { return hang(), 2; }), std::nullopt);
  EXPECT_EQ(with_timeout(1s, [] { return throws<Cancelled>(hang) ? 3 : 0; }), 3);
  EXPECT_EQ(with_timeout(0s, [] { return 4; }), 4);
  EXPECT_TRUE(with_timeout(std::chrono::hours::max(), [] { sleep_for(1000h); }));
  EXPECT_EQ(error_of([] { return with_timeout(1s, [] { fail_with("inside"); }); }), "inside");
}

VIRTUAL_TEST(Timeout, ThatHasAlreadyPassedEndsTheFirstWait) {
  const TimePoint start = now();
  EXPECT_FALSE(with_timeout(0s, hang));
  EXPECT_FALSE(with_timeout(-1h, hang));
  EXPECT_FALSE(with_deadline(TimePoint::min(), throw_if_cancelled));
  EXPECT_EQ(now(), start);
}

VIRTUAL_TEST(Timeout, LastsWithinItsBlockAndNoFurther) {
  EXPECT_FALSE(with_timeout(1s, [] {
    EXPECT_THROW(hang(), Cancelled);
    EXPECT_TRUE(cancelled());
    yield();
  }));
  EXPECT_TRUE(with_timeout(1s, yield));
  EXPECT_FALSE(cancelled());
  EXPECT_NO_THROW(sleep_for(1h));
}

VIRTUAL_TEST(Timeout, IsCaughtByTheOutermostBlockThatHasExpired) {
  struct Row {
    Duration outer, inner;
    bool inner_returns;
  };
  for (const Row& row : {Row{2s, 1s, true}, Row{1s, 2s, false}, Row{1s, 1s, false}}) {
    const TimePoint start = now();
    const auto inner = with_timeout(row.outer, [&] { return with_timeout(row.inner, hang); });
    EXPECT_EQ(inner, row.inner_returns ? std::optional(false) : std::nullopt);
    EXPECT_EQ(now() - start, 1s);
  }
}

VIRTUAL_TEST(Timeout, TellsTheEarliestDeadlineThatNoShieldHides) {
  EXPECT_FALSE(current_deadline());
  with_timeout(1s, [] {
    with_timeout(2s, [] { EXPECT_EQ(current_deadline(), TimePoint(1s)); });
    const Shield shield;
    EXPECT_FALSE(current_deadline());
    with_timeout(3s, [] { EXPECT_EQ(current_deadline(), TimePoint(3s)); });
  });
}

VIRTUAL_TEST(Timeout, DoesNotSwallowTheTasksCancellation) {
  run_cancelled([] { EXPECT_THROW(with_timeout(0s, hang), Cancelled); });
}

TASK_TEST(Timeout, ReachesALongComputationThatAsks) {
  const auto compute = [] {
    for (;;) throw_if_cancelled();
  };
  EXPECT_FALSE(with_timeout(1ms, compute));
}

/// As a library would that reports every failure as an error of its own.
int translate_cancellation() {
  if (throws<Cancelled>(hang)) fail_with("translated");
  return 0;
}

VIRTUAL_TEST(Timeout, IsAlsoAnExceptionThatFollowsFromIt) {
  EXPECT_FALSE(with_timeout(1s, translate_cancellation));
  EXPECT_FALSE(with_timeout(1s, [] { return with_timeout(2s, translate_cancellation); }));
  EXPECT_FALSE(with_timeout(1s, [] { return with_timeout(1s, translate_cancellation); }));
  EXPECT_TRUE(with_timeout(2s, [] { return with_timeout(1s, translate_cancellation); }));
  const Task<int> task = spawn(translate_cancellation);
  task.cancel();
  EXPECT_EQ(error_of([&] { task.join(); }), "translated") << "only a timeout is a timeout";
  EXPECT_FALSE(with_timeout(1s, [] { in_tasks(2, [](int /*i*/) { translate_cancellation(); }); }));
}

VIRTUAL_TEST(Timeout, HidesNoErrorThatHasACauseOfItsOwn) {
  const std::initializer_list<void (*)()> bodies{
      [] { fail_with("own"); },  // late, but no call has failed
      [] {
        throws<Cancelled>(hang);
        const Shield shield;
        fail_with("own");
      },
      [] {
        Scope scope;
        scope.go(fail_with, "own");
        scope.join();
      },
  };
  for (const auto body : bodies) {
    EXPECT_EQ(error_of([=] { return with_timeout(0s, body); }), "own");
    EXPECT_EQ(error_of([=] { run_cancelled(body); }), "own");
  }
  EXPECT_THROW(with_timeout(0s, [] { throws<Cancelled>(hang), Mutex().unlock(); }), UsageError);
}

SEEDED_TEST(Cancel, DoesNotTravelThroughAPromise) {
  Promise<int> shared;
  const Task<bool> follower = spawn([&] { return throws<TaskCancelled>([&] { shared.get(); }); });
  with_timeout(1s, [&] {
    try {
      hang();
    } catch (...) {
      shared.set_error(std::current_exception());
      throw;
    }
  });
  EXPECT_TRUE(follower.join());
}

VIRTUAL_TEST(Cancel, ThatNobodyAskedForIsAnError) {
  const auto stray = [] { std::rethrow_exception(std::make_exception_ptr(Cancelled{})); };
  EXPECT_THROW(spawn(stray).join(), TaskCancelled);
  EXPECT_THROW(spawn([&] { with_timeout(1s, stray); }).join(), TaskCancelled);
  EXPECT_THROW(in_tasks(1, [&](int /*i*/) { stray(); }), TaskCancelled);
}

VIRTUAL_TEST(Cancel, LetsDestructorsGiveBackWhatNeedsNoWaiting) {
  static constexpr std::size_t kItems = 2000;
  Channel<int> pool(kItems);
  const auto give_back = [&] {
    for (std::size_t i = 0; i < kItems; ++i) const Finally lease([&] { pool.send(1); });
    EXPECT_EQ(pool.size(), kItems);
    while (pool.try_recv()) {
    }
  };
  // Each expiry has a grace of its own: together they send more than one would allow.
  for (int i = 0; i < 30; ++i) EXPECT_TRUE(with_timeout(0s, give_back));
  run_cancelled(give_back);

  Scope scope;
  scope.go(fail_with, "child");
  {
    const Shield shield;
    settle();
  }
  give_back();
  EXPECT_EQ(error_of([&] { scope.join(); }), "child");
}

TASK_TEST(Cancel, EndsAnEndlessLoopOfSends) {
  Channel<int> unbounded(kUnbounded);
  EXPECT_FALSE(with_timeout(0s, [&] {
    for (;;) unbounded.send(1);
  }));
  EXPECT_GE(unbounded.size(), 25U);
  EXPECT_LE(unbounded.size(), 50'000U);
  unbounded.close();
  run_cancelled([&] {
    for (;;) with_timeout(0s, [&] { wait(unbounded.sending(1)); });
  });
}

VIRTUAL_TEST(Cancel, EndsASlowLoopOfSendsAfterFew) {
  Channel<int> unbounded(kUnbounded);
  run_cancelled([&] {
    for (;; unbounded.send(1)) {
      const Shield shield;
      sleep_for(1s);
    }
  });
  EXPECT_EQ(unbounded.size(), 25U);
}

}  // namespace
}  // namespace sinew::test
