// What is particular to Async and to stackless tasks.
#include <sinew/async.hpp>
#include <sinew/sinew.hpp>
#include <sinew/stop_token.hpp>
#include <thread>

#include "support/eventually.hpp"
#include "support/fixture.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

Async<int> count_down(int depth) {
  if (depth == 0) {
    co_await after(1ms);
    co_return 0;
  }
  co_return 1 + co_await count_down(depth - 1);
}

Async<> fail_after(Duration length) {
  co_await after(length);
  throw std::range_error("failed");
}

TASK_TEST(Async, ADeepChainNeedsNoStack) {
  constexpr int kDepth = scaled(100'000);
  EXPECT_EQ(spawn(count_down, kDepth).join(), kDepth);
  EXPECT_EQ(wait(count_down(kDepth)), kDepth);
}

PLAIN_TEST(Async, APlainThreadCanWaitForOneOrRunIt) {
  EXPECT_EQ(wait(count_down(3)), 3);
  EXPECT_THROW(wait(fail_after(1ms)), std::range_error);
  EXPECT_EQ(run([] { return count_down(4); }), 4);
}

VIRTUAL_TEST(Async, ParkedTasksHoldNoStacks) {
  Channel<int> channel;
  const std::size_t before = resources().stacks;
  int sum = 0;
  Scope scope;
  for (int task = 0; task < 500; ++task) {
    scope.go([&]() -> Async<> {
      const std::optional<int> value = co_await channel.receiving();
      sum += value.value_or(0);
    });
  }
  sleep_for(1s);
  EXPECT_LE(resources().stacks, before + 1);
  for (int task = 0; task < 500; ++task) channel.send(2);
  scope.join();
  EXPECT_EQ(sum, 1000);
}

TASK_TEST(Async, TheCallableAndItsArgumentsOutliveTheCoroutine) {
  const std::string text(100, 'x');
  const auto append = [copy = text](const std::string& suffix) -> Async<std::string> {
    co_await after(1ms);
    co_return copy + suffix;
  };
  EXPECT_EQ(spawn(append, std::string(50, 'y')).join(), text + std::string(50, 'y'));
}

TASK_TEST(Async, BothKindsOfWaitMixInOneTask) {
  constexpr int kTrips = scaled(2000);
  Channel<int> there;
  Channel<int> back;
  const Task<> echo = spawn([&]() -> Async<> {
    while (const std::optional<int> value = co_await there.receiving()) {
      if (*value % 3 == 0) {
        back.send(*value);
      } else {
        co_await back.sending(*value);
      }
      if (*value % 5 == 0) co_await yielding();
    }
  });
  for (int trip = 0; trip < kTrips; ++trip) {
    there.send(trip);
    ASSERT_EQ(back.recv(), trip);
  }
  there.close();
  echo.join();
}

// Each has co_await in a condition and no variable, so GCC 11 and 12 put a temporary in front of
// the frame's header.

Async<bool> await_in_if() {
  if (co_await count_down(1) == 1) co_return true;
  co_return false;
}

Async<bool> await_in_or(bool skips) {
  if (skips || co_await count_down(0) == 1) co_return true;
  co_return false;
}

Async<int> await_in_switch() {
  switch (co_await count_down(2)) {
    case 2:
      co_return 20;
    default:
      co_return 0;
  }
}

Async<> await_in_while(Channel<int>& channel, int& count) {
  while (co_await channel.receiving()) ++count;
}

VIRTUAL_TEST(Async, ItMayAwaitInAConditionAndHaveNoVariable) {
  EXPECT_TRUE(spawn(await_in_if).join());
  EXPECT_TRUE(wait(await_in_or(true)));
  EXPECT_FALSE(wait(await_in_or(false)));
  EXPECT_EQ(wait(within(1h, await_in_switch())), 20);
  Channel<int> channel;
  int count = 0;
  const Task<> counter = spawn(await_in_while, std::ref(channel), std::ref(count));
  channel.send(1), channel.send(1);
  counter.cancel();
  counter.join();
  EXPECT_EQ(count, 2);
  static_cast<void>(await_in_if());  // it is destroyed without having started
}

struct alignas(64) Aligned {
  int value;
};

TASK_TEST(Async, ItGivesAnyKindOfResult) {
  spawn([]() -> Async<> {
    const auto make_owner = []() -> Async<std::unique_ptr<int>> {
      co_return std::make_unique<int>(1);
    };
    const auto make_aligned = []() -> Async<Aligned> { co_return {2}; };
    const std::unique_ptr<int> first = co_await make_owner();
    const std::unique_ptr<int> second = co_await spawn(make_owner);
    const int third = (co_await make_aligned()).value;
    const Task<int> stackful = spawn([] { return 3; });
    const int fourth = co_await stackful;
    EXPECT_EQ(*first + *second + third + fourth, 7);
  }).join();
}

TASK_TEST(Async, ErrorsPassUpTheChainAndToJoiners) {
  const auto catcher = []() -> Async<bool> {
    try {
      co_await fail_after(1ms);
    } catch (const std::range_error&) {
      co_return true;
    }
    co_return false;
  };
  EXPECT_TRUE(spawn(catcher).join());
  EXPECT_THROW(spawn(fail_after, 1ms).join(), std::range_error);
  EXPECT_THROW(spawn([]() -> Async<> { co_await spawn(fail_after, 1ms); }).join(),
               std::range_error);
}

TASK_TEST(Async, ItCanBeAwaitedOnlyOnce) {
  const auto await_twice = []() -> Async<> {
    Async<int> once = count_down(0);
    co_await once;
    co_await once;
  };
  EXPECT_THROW(spawn(await_twice).join(), UsageError);
}

VIRTUAL_TEST(Async, WithinIsWithTimeout) {
  spawn([]() -> Async<> {
    Channel<int> never;
    const TimePoint start = now();
    const auto received = co_await within(2s, never.receiving());
    EXPECT_FALSE(received);
    const bool outer = co_await within(start + 3s, [](Channel<int>& channel) -> Async<> {
      co_await within(1h, channel.receiving());
      ADD_FAILURE() << "the outer deadline was swallowed";
    }(never));
    EXPECT_FALSE(outer);
    EXPECT_EQ(now() - start, 3s);
    const std::optional<int> counted = co_await within(1h, count_down(2));
    EXPECT_EQ(counted, 2);
  }).join();
  EXPECT_THROW(wait(within(1h, fail_after(1s))), std::range_error);
}

VIRTUAL_TEST(Async, ACancellationLastsButNotUnderAShield) {
  int steps = 0;
  const Task<> task = spawn([&]() -> Async<> {
    co_await shielded(after(2s));
    ++steps;
    try {
      co_await after(1h);
    } catch (const Cancelled&) {
      ++steps;
    }
    co_await yielding();
    ++steps;
  });
  sleep_for(1s);
  task.cancel();
  task.join();
  EXPECT_EQ(steps, 2);
}

VIRTUAL_TEST(Async, AStacklessChildInheritsItsScopesDeadlineAndContext) {
  const TaskLocal<int> inherited{kInherited};
  *inherited = 5;
  const TimePoint start = now();
  Duration cancelled_after{};
  EXPECT_FALSE(with_timeout(2s, [&] {
    Scope scope;
    scope.go([&]() -> Async<> {
      co_await after(1s);
      EXPECT_EQ(*inherited, 5);
      EXPECT_EQ(current_deadline(), start + 2s);
      const std::shared_ptr<void> recorder(nullptr,
                                           [&](void*) { cancelled_after = now() - start; });
      co_await after(1h);
    });
    const Shield shield;
    sleep_for(5s);
  }));
  EXPECT_EQ(cancelled_after, 2s);
}

VIRTUAL_TEST(Async, SelectingTakesOneCaseAndLeavesTheRest) {
  Channel<int> first;
  Channel<int> second(1);
  const Task<int> task = spawn([&]() -> Async<int> {
    int sum = 0;
    const auto add = [&](std::optional<int> value) { return sum += value.value_or(0), true; };
    const auto stop = [] { return false; };
    while (co_await selecting(on(first.receiving(), add), on(second.receiving(), add),
                              on(after(1s), stop))) {
    }
    co_return sum;
  });
  first.send(1);
  second.send(2);
  second.send(4);
  EXPECT_EQ(task.join(), 7);
}

VIRTUAL_TEST(Async, AScopesErrorCancelsItsChildrenAndWaitsForThemWithoutAStack) {
  bool has_cleaned_up = false;
  const auto clean_up_slowly = [&]() -> Async<> {
    try {
      co_await after(1h);
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): it goes on to clean up
    }
    co_await shielded(after(10s));
    has_cleaned_up = true;
  };
  for (const bool body_fails : {false, true}) {
    has_cleaned_up = false;
    const auto body = [&](Scope& scope) -> Async<> {
      scope.go(clean_up_slowly);
      if (body_fails) co_await fail_after(1s);
      scope.go(fail_after, 1s);
    };
    const Task<> task = spawn([&] { return scoped(body); });
    sleep_for(5s);
    trim();
    EXPECT_EQ(resources().stacks, 1U);
    EXPECT_THROW(task.join(), std::range_error);
    EXPECT_TRUE(has_cleaned_up);
  }
}

TASK_TEST(Async, AConditionVariableHoldsItsMutexAgainHoweverTheWaitEnds) {
  Mutex mutex;
  ConditionVariable changed;
  bool is_set = false;
  const Task<> waiter = spawn([&]() -> Async<> {
    co_await mutex.locking();
    std::unique_lock guard(mutex, std::adopt_lock);
    while (!is_set) co_await changed.waiting(guard);
    const bool was_notified = co_await within(0ms, changed.waiting(guard));
    EXPECT_FALSE(was_notified);
    EXPECT_TRUE(guard.owns_lock());
  });
  yield();
  {
    const std::lock_guard guard(mutex);
    is_set = true;
  }
  changed.notify_one();
  waiter.join();
}

/// As another library's would: resumes its caller on a new thread, or at once, in three ways.
template <class Answer>
struct Hop {
  [[nodiscard]] bool await_ready() const { return false; }
  Answer await_suspend(std::coroutine_handle<> caller) {
    if constexpr (std::is_void_v<Answer>) {
      *thread = std::jthread([caller] { caller.resume(); });
    } else if constexpr (std::is_same_v<Answer, bool>) {
      return false;
    } else {
      return caller;
    }
  }
  [[nodiscard]] int await_resume() const { return 1; }

  std::jthread* thread;
};

TASK_TEST(Async, ItAwaitsStandardAwaitablesAndStaysInItsTask) {
  std::jthread thread;
  const Task<int> task = spawn([&]() -> Async<int> {
    const std::uint64_t id = current_task_id();
    int sum = co_await Hop<void>{&thread};
    sum += co_await Hop<bool>{&thread};
    sum += co_await Hop<std::coroutine_handle<>>{&thread};
    co_await std::suspend_never();
    co_return current_task_id() == id ? sum : 0;
  });
  EXPECT_EQ(task.join(), 3);
}

/// Another library's coroutine, which starts at once.
struct Foreign {
  struct promise_type {  // NOLINT(readability-identifier-naming): the standard's name
    // NOLINTBEGIN(readability-convert-member-functions-to-static)
    Foreign get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
    // NOLINTEND(readability-convert-member-functions-to-static)
  };
};

Foreign add_up(Channel<int>& channel, Promise<int>& total) {
  int sum = (co_await channel.receiving()).value_or(0);
  sum += co_await spawn(count_down, 2);
  sum += co_await count_down(4);
  try {
    co_await fail_after(1ms);
  } catch (const std::range_error&) {
    total.set_value(sum);
  }
}

THREAD_TEST(Async, OtherLibrariesCoroutinesAwaitOperationsAndTasks) {
  Channel<int> channel;
  Promise<int> total;
  run(options, [&] {
    add_up(channel, total);
    channel.send(1);
  });
  EXPECT_EQ(total.get(), 7);
}

Foreign add_under_lock(Mutex& mutex, int& count) {
  co_await mutex.locking();
  const std::lock_guard guard(mutex, std::adopt_lock);
  const int before = count;
  co_await after(50us);
  count = before + 1;
}

THREAD_TEST(Async, OtherLibrariesCoroutinesHoldAMutexAcrossTheirWaits) {
  Mutex mutex;
  int count = 0;
  run(options, [&] {
    for (int adder = 0; adder < 10; ++adder) add_under_lock(mutex, count);
  });
  EXPECT_EQ(count, 10);
}

TASK_TEST(StopToken, AStopCancelsATaskAndAScope) {
  const std::stop_source source;
  Scope scope;
  scope.go([] { sleep_for(1h); });
  const Task<int> task = spawn([] { return sleep_for(1h), 1; });
  const CancelOnStop of_scope(source.get_token(), scope);
  const CancelOnStop of_task(source.get_token(), task);
  const std::jthread stopper([&] { source.request_stop(); });
  EXPECT_THROW(task.join(), TaskCancelled);
  scope.join();
}

TASK_TEST(StopToken, ItFollowsACancellationOrADeadlineEvenIfItsMakerIsShieldedSince) {
  const auto await_stop = [] {
    const StopOnCancel follower;
    const Shield shield;
    eventually([&] { return follower.token().stop_requested(); });
  };
  with_timeout(1ms, await_stop);
  const Task<> task = spawn(await_stop);
  yield();
  task.cancel();
  task.join();

  std::stop_token outliving;
  with_timeout(1h, [&] { outliving = StopOnCancel().token(); });
  sleep_for(1ms);
  EXPECT_FALSE(outliving.stop_requested());
}

}  // namespace
}  // namespace sinew::test
