#include "helpers.hpp"

namespace sinew::test {
namespace {

/// A child that waits for ever, and takes a while over unwinding.
void linger(std::atomic<int>& unwound) {
  const Finally guard([&] {
    sleep_for(100us);
    ++unwound;
  });
  hang();
}

TASK_TEST(Scope, OutlivesItsChildrenAndTheirs) {
  std::atomic<int> ended{0};
  {
    Scope scope;
    for (int i = 0; i < 20; ++i) {
      scope.go([&] {
        yield();
        scope.go([&] { sleep_for(100us), ++ended; });
      });
    }
  }
  EXPECT_EQ(ended, 20);
}

TASK_TEST(Scope, HasDestroyedItsChildrensCallablesWhenJoinedAndCanBeUsedAgain) {
  const auto captured = std::make_shared<int>(7);
  Scope scope;
  for (int round = 0; round < scaled(200); ++round) {
    const Task<int> child = scope.spawn([captured] { return *captured; });
    scope.join();
    ASSERT_EQ(captured.use_count(), 1);
    ASSERT_TRUE(child.done());
    ASSERT_EQ(child.join(), 7);
  }
}

TASK_TEST(Scope, CancelsPresentAndFutureChildrenButNotItsOwner) {
  std::atomic<int> unwound{0};
  Scope scope;
  scope.go(linger, std::ref(unwound));
  yield();
  scope.cancel();
  scope.go(linger, std::ref(unwound));
  scope.join();
  EXPECT_EQ(unwound, 2);
  EXPECT_FALSE(cancelled());
}

TASK_TEST(Scope, CancelsAndAwaitsItsChildrenWhenItsOwnerIsCutShort) {
  std::atomic<int> unwound{0};
  const auto owning = [&](void (*then)(Scope&)) {
    return [&unwound, then] {
      Scope scope;
      scope.go(linger, std::ref(unwound));
      then(scope);
    };
  };
  EXPECT_EQ(error_of(owning([](Scope& /*scope*/) { fail_with("owner"); })), "owner");
  EXPECT_EQ(unwound, 1);
  EXPECT_FALSE(with_timeout(100us, owning([](Scope& scope) { scope.join(); })));
  EXPECT_EQ(unwound, 2);
  EXPECT_FALSE(with_timeout(100us, [&] { EXPECT_NO_THROW(owning([](Scope& /*scope*/) {})()); }));
  EXPECT_EQ(unwound, 3);
  run_cancelled(owning([](Scope& /*scope*/) {}));
  EXPECT_EQ(unwound, 4);
}

void expect_one_error_from(void (*owner)(Scope&)) {
  std::atomic<int> unwound{0};
  const auto block = [&] {
    Scope scope;
    scope.go(linger, std::ref(unwound));
    scope.go([] {
      if (throws<Cancelled>(hang)) fail_with("a consequence");
    });
    scope.go(fail_with, "first");
    owner(scope);
  };
  EXPECT_EQ(error_of(block), "first");
  EXPECT_EQ(unwound, 1);
  EXPECT_NO_THROW(yield());
}

void expect_one_error_wherever_the_owner_is() {
  expect_one_error_from([](Scope& /*scope*/) {});
  expect_one_error_from([](Scope& /*scope*/) { hang(); });
  expect_one_error_from([](Scope& /*scope*/) { yield_until([] { return false; }); });
  expect_one_error_from([](Scope& scope) { scope.join(); });
  expect_one_error_from([](Scope& scope) { wait(scope.joining()); });
}

TASK_TEST(Scope, RethrowsTheFirstErrorAndCancelsTheSiblings) {
  for (int round = 0; round < scaled(20); ++round) expect_one_error_wherever_the_owner_is();
}

SEEDED_TEST(Scope, RethrowsTheFirstErrorInAnyOrder) { expect_one_error_wherever_the_owner_is(); }

VIRTUAL_TEST(Scope, InterruptsOnlyOneWaitAndNoneUnderAShield) {
  Scope scope;
  scope.go(fail_with, "child");
  {
    const Shield shield;
    EXPECT_NO_THROW(settle());
  }
  EXPECT_EQ(error_of(yield), "child");
  EXPECT_NO_THROW(yield());
  EXPECT_EQ(error_of([&] { scope.join(); }), "child");
  EXPECT_EQ(error_of([&] { scope.join(); }), "child");
}

SEEDED_TEST(Scope, StillFailsIfItsOwnerCaughtTheErrorAtAnotherWait) {
  const auto catching = [](void (*then)(Scope&)) {
    return error_of([then] {
      Scope scope;
      for (int job = 0; job < 5; ++job) {
        scope.go([job] { job == 1 ? fail_with("job") : yield(); });
        throws<std::runtime_error>(settle);
      }
      then(scope);
    });
  };
  EXPECT_EQ(catching([](Scope& /*scope*/) {}), "job");
  EXPECT_EQ(catching([](Scope& scope) { scope.join(), ADD_FAILURE(); }), "job");
  EXPECT_EQ(catching([](Scope& scope) { wait(scope.joining()), ADD_FAILURE(); }), "job");
}

SEEDED_TEST(Scope, DestructorThrowsAgainOnlyForChildrenThatCameAfterTheJoin) {
  const auto after_a_failed_join = [](void (*join)(Scope&), bool starts_more) {
    return throws<std::runtime_error>([=] {
      Scope scope;
      scope.go(fail_with, "child");
      EXPECT_THROW(join(scope), std::runtime_error);
      if (starts_more) scope.go(yield);
    });
  };
  for (const bool more : {false, true}) {
    EXPECT_EQ(after_a_failed_join([](Scope& scope) { scope.join(); }, more), more);
    EXPECT_EQ(after_a_failed_join([](Scope& scope) { wait(scope.joining()); }, more), more);
  }
}

TASK_TEST(Scope, PassesAnErrorUpAndCancellationDownATree) {
  std::atomic<int> started{0};
  std::atomic<int> unwound{0};
  const auto tree = [&] {
    in_tasks(3, [&](int /*i*/) {
      in_tasks(3, [&](int /*j*/) { ++started == 9 ? fail_with("leaf") : linger(unwound); });
    });
  };
  EXPECT_EQ(error_of(tree), "leaf");
  EXPECT_EQ(unwound, 8);
}

VIRTUAL_TEST(Scope, GivesErrorsToItsHandlerAndSparesTheSiblings) {
  std::string trace;
  const TaskLocal<std::string> who;
  Scope scope({.on_error = [&](const std::exception_ptr& error) {
    trace += *who + error_of([&] { std::rethrow_exception(error); });
  }});
  scope.go([&] { settle(), trace += "sibling"; });
  scope.go([&] { *who = "a:", fail_with("1 "); });
  scope.go([&] { *who = "b:", fail_with("2 "); });
  scope.join();
  EXPECT_EQ(trace, "a:1 b:2 sibling");
}

VIRTUAL_TEST(Scope, FailsIfItsHandlerThrows) {
  Scope scope({.on_error = [](const std::exception_ptr& /*error*/) { fail_with("handler"); }});
  scope.go(hang);
  scope.go(fail_with, "child");
  EXPECT_EQ(error_of([&] { scope.join(); }), "handler");
}

TASK_TEST(Scope, NeverHasMoreChildrenThanItsLimit) {
  Crowd children;
  WaitGroup full(3);
  std::atomic<int> started{0};
  Scope scope({.limit = 3});
  in_tasks(4, [&](int /*i*/) {
    for (int i = 0; i < scaled(200); ++i) {
      scope.go([&] {
        children.enter();
        if (++started <= 3) full.done();
        full.wait();
        yield();
        children.leave();
      });
    }
  });
  scope.join();
  EXPECT_EQ(children.most(), 3);
  EXPECT_EQ(started, 4 * scaled(200));
}

VIRTUAL_TEST(Scope, KeepsItsRoomWhenAStartIsGivenUpOrRefused) {
  Scope scope({.limit = 1});
  scope.go([] { sleep_for(2s); });
  EXPECT_FALSE(with_timeout(1s, [&] { scope.go([] { ADD_FAILURE(); }); }));
  scope.join();
  EXPECT_THROW(scope.go({.priority = 256}, hang), UsageError);
  EXPECT_TRUE(with_timeout(1s, [&] { scope.go(yield); }));
}

int count_in_a_scope(Duration length) {
  int count = 0;
  {
    Scope scope;
    scope.go([&] { sleep_for(length), ++count; });
  }
  return count;
}

VIRTUAL_TEST(Scope, ThatIsCutShortInItsDestructorLeavesNoResult) {
  EXPECT_EQ(with_timeout(1s, [] { return count_in_a_scope(1ms); }), 1);
  EXPECT_EQ(with_timeout(1s, [] { return count_in_a_scope(1h); }), std::nullopt);
  EXPECT_TRUE(with_timeout(0s, [] { const Scope empty; }));
  const auto in_a_longer_block = [] {
    EXPECT_FALSE(with_timeout(2h, [] { return count_in_a_scope(1h); }));
  };
  with_timeout(1s, in_a_longer_block);
  run_cancelled(in_a_longer_block);

  const Task<int> task = spawn(count_in_a_scope, 1h);
  settle();
  task.cancel();
  EXPECT_THROW(task.join(), TaskCancelled);
}

VIRTUAL_TEST(Scope, MadeByACallbackKeepsItsErrorForWhoeverJoins) {
  std::optional<Scope> scope;
  Event event([&scope] { scope.emplace().go(fail_with, "child"); });
  event.post();
  settle();
  EXPECT_THROW(scope->join(), std::runtime_error);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace
}  // namespace sinew::test
