// The rules that hold for whatever can be awaited, each tried on all of it, in both kinds of task.
#include "every_wait.hpp"

#include "io/io_helpers.hpp"

namespace sinew::test::waits {
namespace {

/// In virtual time: whether the wait completes, as it does if nothing has been consumed.
Async<bool> completes(Awaited& awaited, TaskKind kind) {
  return within_as(kind, 1s, awaited.await(kind));
}

Async<bool> is_cancelled(Awaited& awaited, TaskKind kind) {
  try {
    co_await awaited.await(kind);
  } catch (const Cancelled&) {
    co_return true;
  }
  co_return false;
}

/// Starts `attempt(awaited, kind)` as a task of that kind.
Task<bool> start(Async<bool> (*attempt)(Awaited&, TaskKind), Awaited& awaited, TaskKind kind) {
  return spawn_as(kind, [=, &awaited] { return attempt(awaited, kind); });
}

/// Once every other task has parked.
std::size_t stacks_in_use() {
  settle();
  trim();
  return resources().stacks;
}

VIRTUAL_TEST(EveryWait, ParksUntilReleased) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const std::size_t stacks = stacks_in_use();
    const Task<bool> waiter = start(completes, awaited, kind);
    EXPECT_EQ(stacks_in_use() - stacks, kind == TaskKind::stackful ? 1U : 0U);
    EXPECT_FALSE(waiter.done());
    awaited.release();
    EXPECT_TRUE(waiter.join());
  });
}

VIRTUAL_TEST(EveryWait, ThrowsNowAndLaterOnceCancelledAndConsumesNothing) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const Task<> waiter = spawn_as(kind, [&]() -> Async<> {
      const bool now = co_await is_cancelled(awaited, kind);
      const bool later = co_await is_cancelled(awaited, kind);
      EXPECT_TRUE(now && later);
      awaited.release();
      co_await shielded(sleep_as(kind, 1ms));
      const bool when_it_need_not_wait = co_await is_cancelled(awaited, kind);
      EXPECT_EQ(when_it_need_not_wait, !awaited.sends());
    });
    settle();
    waiter.cancel();
    waiter.join();
    EXPECT_EQ(start(completes, awaited, kind).join(), !awaited.sends());
  });
}

VIRTUAL_TEST(EveryWait, TimesOutAtItsDeadlineAndConsumesNothing) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const TimePoint beginning = now();
    EXPECT_FALSE(start(completes, awaited, kind).join());
    EXPECT_EQ(now() - beginning, 1s);
    awaited.release();
    EXPECT_TRUE(start(completes, awaited, kind).join());
  });
}

VIRTUAL_TEST(EveryWait, IgnoresCancellationUnderAShield) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const Task<bool> waiter = spawn_as(kind, [&] { return shielded(completes(awaited, kind)); });
    settle();
    waiter.cancel();
    settle();
    EXPECT_FALSE(waiter.done());
    awaited.release();
    EXPECT_TRUE(waiter.join());
  });
}

Async<bool> wins_a_select(Awaited& awaited, TaskKind kind) { return awaited.beats_a_second(kind); }

Async<bool> wins_a_selector(Awaited& awaited, TaskKind kind) {
  Selector selector;
  awaited.offer(selector);
  selector.on(after(1s), kNothing);
  const std::size_t winner =
      co_await call_as(kind, [&] { return selector.wait(); }, [&] { return selector.waiting(); });
  co_return winner == 0;
}

VIRTUAL_TEST(EveryWait, LosesAndWinsInASelect) {
  for (const auto wins : {wins_a_select, wins_a_selector}) {
    for_every_wait([&](Awaited& awaited, TaskKind kind) {
      EXPECT_FALSE(start(wins, awaited, kind).join());
      const std::size_t stacks = stacks_in_use();
      const Task<bool> waiter = start(wins, awaited, kind);
      EXPECT_EQ(stacks_in_use() - stacks, kind == TaskKind::stackful ? 1U : 0U);
      awaited.release();
      EXPECT_TRUE(waiter.join());
    });
  }
}

VIRTUAL_TEST(EveryWait, LosesAndWinsInASelectThatDoesNotWait) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    Channel<int> empty;
    const auto wins = [&]() -> Async<bool> {
      Selector selector;
      awaited.offer(selector);
      co_return selector.on(empty.receiving(), kNothing).on(after(1s), kNothing).try_now() == 0;
    };
    const Task<bool> cancelled = spawn_as(kind, wins);
    cancelled.cancel();
    EXPECT_FALSE(cancelled.join());
    awaited.release();
    settle();
    EXPECT_TRUE(spawn_as(kind, wins).join());
  });
}

VIRTUAL_TEST(EveryWait, IsInterruptedByAFailingChild) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const Task<> owner = spawn_as(kind, [&]() -> Async<> {
      Scope scope;
      scope.go([] { settle(), fail_with("child"); });
      std::string error;
      try {
        co_await awaited.await(kind);
      } catch (const std::runtime_error& thrown) {
        error = thrown.what();
      }
      EXPECT_EQ(error, "child");
      awaited.release();
      const bool is_complete = co_await completes(awaited, kind);
      EXPECT_TRUE(is_complete);
      co_await join_as(kind, scope);
      ADD_FAILURE() << "the join did not throw the child's error";
    });
    EXPECT_EQ(error_of([&] { owner.join(); }), "child");
  });
}

/// A second wait hangs if the cancelled one consumed what was released.
void race_cancel_against_release(Awaited& awaited, TaskKind kind) {
  const Task<bool> waiter = start(is_cancelled, awaited, kind);
  in_tasks(2, [&](int i) { i == 0 ? waiter.cancel() : awaited.release(); });
  if (waiter.join()) start(is_cancelled, awaited, kind).join();
}

SEEDED_TEST(EveryWait, EitherCompletesOrIsCancelledInAnyOrder) {
  for_every_wait_in_memory(race_cancel_against_release);
}

TASK_TEST(EveryWait, EitherCompletesOrIsCancelled) {
  for (int round = 0; round < scaled(200); ++round) {
    (round % 20 == 0 ? for_every_wait : for_every_wait_in_memory)(race_cancel_against_release);
  }
}

// Here the stackless kind is an Async that the thread drives.
TASK_TEST(EveryWait, BlocksAndTimesOutOnAPlainThread) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    Promise<> timed_out;
    const PlainThread thread([&] {
      EXPECT_FALSE(wait(within_as(kind, 200us, awaited.await(kind))));
      timed_out.set_value();
      wait(awaited.await(kind));
    });
    timed_out.get();
    awaited.release();
  });
}

TASK_TEST(EveryWait, IsReleasedFromAPlainThread) {
  for_every_wait([](Awaited& awaited, TaskKind kind) {
    const Task<bool> waiter = start(is_cancelled, awaited, kind);
    const PlainThread thread([&] { awaited.release(); });
    EXPECT_FALSE(waiter.join());
  });
}

TASK_TEST(EveryWait, WorksBetweenSchedulers) {
  Scheduler other(options);
  for_every_wait([&](Awaited& awaited, TaskKind kind) {
    const Task<bool> waiter =
        spawn_as(kind, other, {}, [&] { return is_cancelled(awaited, kind); });
    other.spawn(yield).join();
    awaited.release();
    EXPECT_FALSE(waiter.join());
  });
}

}  // namespace
}  // namespace sinew::test::waits
