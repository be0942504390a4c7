// What a task gets from whoever starts it, and what it does not.
#include <cfenv>
#include <cmath>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// Keeps the caller from noticing any cancellation until `done` is set.
void be_busy_until(Promise<>& done) {
  const Shield shield;
  done.get();
}

VIRTUAL_TEST(InheritedDeadline, IsTheEarliestAroundTheScopeAndReachesEveryLevel) {
  const auto seen_below = [] {
    Scope scope;
    return scope.spawn([] { return Scope().spawn(current_deadline).join(); }).join();
  };
  EXPECT_EQ(seen_below(), std::nullopt);
  Scope outside;
  with_timeout(1s, [&] {
    with_timeout(2s, [&] { EXPECT_EQ(seen_below(), TimePoint(1s)); });
    EXPECT_EQ(spawn(current_deadline).join(), std::nullopt);
    EXPECT_EQ(outside.spawn(current_deadline).join(), std::nullopt);
    const Shield shield;
    EXPECT_EQ(seen_below(), std::nullopt);
  });
}

void expect_cancellation_below_busy_owners() {
  Promise<> leaf_ended;
  Promise<> middle_ended;
  EXPECT_FALSE(with_timeout(1ms, [&] {
    Scope outer;
    outer.go([&] {
      const Finally tell([&] { middle_ended.set_value(); });
      Scope inner;
      inner.go([&] {
        EXPECT_TRUE(throws<Cancelled>(hang));
        EXPECT_EQ(cancel_reason(), CancelReason::deadline);
        leaf_ended.set_value();
      });
      be_busy_until(leaf_ended);
    });
    be_busy_until(middle_ended);
    return 1;
  }));
}

TASK_TEST(InheritedDeadline, CancelsChildrenWhateverTheirOwnerIsDoing) {
  expect_cancellation_below_busy_owners();
}

SEEDED_TEST(InheritedDeadline, CancelsChildrenInAnyOrder) {
  expect_cancellation_below_busy_owners();
}

// The alarms of the owner and the child are on different processors, and either may ring first.
TASK_TEST(InheritedDeadline, NeverLeavesAResultHoweverTheOwnerWaits) {
  const std::initializer_list<void (*)(Scope&, const Task<>&)> waits{
      [](Scope& /*scope*/, const Task<>& /*child*/) {},
      [](Scope& scope, const Task<>& /*child*/) { scope.join(), ADD_FAILURE(); },
      [](Scope& scope, const Task<>& /*child*/) { wait(scope.joining()), ADD_FAILURE(); },
      [](Scope& /*scope*/, const Task<>& child) { child.join(), ADD_FAILURE(); },
      [](Scope& /*scope*/, const Task<>& child) {
        const Shield shield;
        child.join(), ADD_FAILURE();
      },
      [](Scope& scope, const Task<>& /*child*/) {
        const Shield shield;
        scope.join();
      },
  };
  for (int round = 0; round < scaled(100); ++round) {
    for (const auto await : waits) {
      ASSERT_FALSE(with_timeout(50us, [&] {
        Scope scope;
        await(scope, scope.spawn({.pinned = true}, hang));
        return 1;
      }));
    }
  }
}

TASK_TEST(InheritedDeadline, ReachesEveryTaskBeforeAnyUnwinds) {
  for (int round = 0; round < scaled(300); ++round) {
    ASSERT_FALSE(with_timeout(50us, [] {
      Channel<int> stream;
      Scope scope;
      scope.go({.pinned = true}, [&] {
        const Finally close([&] { stream.close(); });
        yield_until([] { return false; });
      });
      scope.go({.pinned = true}, [&] { stream.recv(), ADD_FAILURE() << "a false end of data"; });
      stream.recv(), ADD_FAILURE() << "a false end of data";
    }));
  }
}

VIRTUAL_TEST(InheritedDeadline, LeavesNoResultThatHoldsAScopeWhoseTasksItEnded) {
  const auto connect = [] {
    auto scope = std::make_unique<Scope>();
    scope->go(hang);
    const Shield shield;
    sleep_for(2s);
    return scope;
  };
  EXPECT_FALSE(with_timeout(1s, connect));
}

VIRTUAL_TEST(Scope, RemembersThatAJoinTimedOut) {
  const auto after_a_timeout = [](void (*then)(Scope&)) {
    return throws<TaskCancelled>([then] {
      Scope scope;
      scope.go(hang);
      EXPECT_FALSE(with_timeout(1s, [&] { scope.join(); }));
      then(scope);
    });
  };
  EXPECT_FALSE(after_a_timeout([](Scope& /*scope*/) {}));
  EXPECT_FALSE(after_a_timeout([](Scope& scope) { scope.cancel(), scope.join(); }));
  EXPECT_TRUE(after_a_timeout([](Scope& scope) { scope.join(); }));
  EXPECT_TRUE(after_a_timeout([](Scope& scope) { scope.go(yield); }));
}

VIRTUAL_TEST(InheritedDeadline, EndsWithItsBlockIfTheScopeLastsLonger) {
  std::unique_ptr<Scope> scope;
  Task<std::optional<TimePoint>> child;
  EXPECT_TRUE(with_timeout(1s, [&] {
    scope = std::make_unique<Scope>();
    child = scope->spawn([] { return sleep_for(1h), current_deadline(); });
    settle();
  }));
  EXPECT_EQ(child.join(), std::nullopt);
  EXPECT_TRUE(scope->spawn([] { return sleep_for(1h), true; }).join());

  with_timeout(1s, [&] { scope = std::make_unique<Scope>(), scope->go(hang), hang(); });
  EXPECT_THROW(scope->join(), TaskCancelled);
}

VIRTUAL_TEST(InheritedDeadline, SparesAScopeThatIsMadeDuringUnwinding) {
  bool finished = false;
  with_timeout(1s, [&] {
    const Finally clean_up(
        [&] { in_tasks(1, [&](int /*i*/) { sleep_for(1h), finished = true; }); });
    hang();
  });
  EXPECT_TRUE(finished);
}

THREAD_TEST(Scope, IsNotJoinedAsDoneWhenShutdownEndsItsChildren) {
  for (int round = 0; round < scaled(50); ++round) {
    Scheduler scheduler(options);
    Promise<> started;
    const Task<int> owner = scheduler.spawn([&] {
      Scope scope;
      scope.go([&] { started.set_value(), yield_until([] { return false; }); });
      scope.join();
      return 1;
    });
    started.get();
    scheduler.stop();
    ASSERT_THROW(owner.join(), TaskCancelled);
  }
}

VIRTUAL_TEST(CancelReason, SaysWhy) {
  CancelReason reason = CancelReason::none;
  const auto ask = [&] {
    EXPECT_TRUE(throws<Cancelled>(hang));
    reason = cancel_reason();
    const Shield shield;
    EXPECT_EQ(cancel_reason(), CancelReason::none);
  };
  EXPECT_EQ(cancel_reason(), CancelReason::none);
  run_cancelled(ask);
  EXPECT_EQ(reason, CancelReason::requested);
  with_timeout(1s, ask);
  EXPECT_EQ(reason, CancelReason::deadline);
  error_of([&] { in_tasks(2, [&](int i) { i == 0 ? ask() : fail_with("sibling"); }); });
  EXPECT_EQ(reason, CancelReason::failure);
  run_cancelled([&] { in_tasks(1, [&](int /*i*/) { ask(); }); });
  EXPECT_EQ(reason, CancelReason::requested);
  Scheduler({.processors = 1}).go(ask);
  EXPECT_EQ(reason, CancelReason::shutdown);
}

TASK_TEST(TaskLocal, ThatIsInheritedIsCopiedWhenATaskIsStarted) {
  const TaskLocal<std::string> request{kInherited};
  const TaskLocal<std::string> own;
  const auto read = [&] { return *request + *own; };
  EXPECT_EQ(spawn(read).join(), "");
  *request = "first", *own = "own";
  Scope scope;
  const Task<std::string> child = scope.spawn([&] { return *request += "+", spawn(read).join(); });
  *request = "second";
  EXPECT_EQ(child.join(), "first+");
  EXPECT_EQ(*request, "second");
  const PlainThread thread([&] {
    *request = "thread";
    EXPECT_EQ(Scheduler({.processors = 1}).spawn(read).join(), "thread");
  });
}

VIRTUAL_TEST(TaskLocal, ThatCannotBeCopiedStartsNoTaskAndLeavesNoCopy) {
  struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable& /*other*/) { fail_with("copy"); }
  };
  const TaskLocal<Uncopyable> fragile{kInherited};
  const TaskLocal<std::shared_ptr<int>> counted{kInherited};
  fragile.get();
  *counted = std::make_shared<int>();
  EXPECT_EQ(error_of([] { go([] { ADD_FAILURE(); }); }), "copy");
  EXPECT_EQ(counted->use_count(), 1);
}

TASK_TEST(Identity, IsKnownToTheTaskAndItsHandle) {
  const auto task = spawn({.name = "worker"}, [] {
    return std::pair(current_task_id(), std::string(current_task_name()));
  });
  EXPECT_EQ(task.join(), std::pair(task.id(), std::string("worker")));
  EXPECT_NE(task.id(), current_task_id());
  const PlainThread thread(
      [] { EXPECT_TRUE(current_task_id() == 0 && current_task_name().empty()); });
}

TASK_TEST(Blocking, SeesTheContextOfItsTask) {
  const TaskLocal<int> local;
  *local = 1;
  EXPECT_EQ(blocking([&] { return (*local)++; }), 1);
  EXPECT_EQ(*local, 2);
  EXPECT_EQ(spawn([&] { return blocking([&] { return *local; }); }).join(), 0);
  EXPECT_EQ(blocking(current_task_id), current_task_id());
  with_timeout(1h, [] { EXPECT_EQ(blocking(current_deadline), current_deadline()); });

  Promise<> begun;
  const Task<CancelReason> task = spawn([&] {
    return blocking([&] { return begun.set_value(), spin_until(cancelled), cancel_reason(); });
  });
  begun.get();
  task.cancel();
  EXPECT_EQ(task.join(), CancelReason::requested);
  const auto compute = [] {
    for (;;) throw_if_cancelled();
  };
  EXPECT_FALSE(with_timeout(1ms, [&] { blocking(compute); }));
}

TASK_TEST(RoundingMode, IsEachTasksOwnAndStartsClean) {
#ifdef __SOFTFP__
  GTEST_SKIP() << "floating point in software has only one";
#endif
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  in_tasks(200, [](int i) {
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    const volatile double number = 2.1;
    EXPECT_EQ(std::lrint(number), 2);
    const int own = i % 2 == 0 ? FE_UPWARD : FE_DOWNWARD;
    std::fesetround(own);
    if (i % 3 == 0) yield();
    EXPECT_EQ(i % 10 < 2 ? blocking(std::fegetround) : std::fegetround(), own);
  });
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
}

}  // namespace
}  // namespace sinew::test
