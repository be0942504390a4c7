#include <cfenv>
#include <sinew/async.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

using Thunk = std::function<void()>;

// With these, the tests share one instance of each template.
void invoke_both(const Thunk& first, const Thunk& second) { parallel_invoke(first, second); }
void for_each_below(int count, const std::function<void(int)>& body) {
  parallel_for(0, count, body);
}
std::string concatenate(int count, const std::function<std::string(int)>& body) {
  return parallel_reduce(0, count, std::string(">"), body);
}

/// Runs `body` as a stolen body, while the caller's own waits for it to end.
void when_stolen(const Thunk& body) {
  Promise<> ended;
  const std::uint64_t caller = current_task_id();
  invoke_both([&] { ended.get(); },
              [&] {
                EXPECT_NE(current_task_id(), caller);
                body();
                ended.set_value();
              });
}

/// Runs `body` inside a parallel call that has made many forks, and so is on its fast path.
void when_nested(const Thunk& body) {
  invoke_both([&] { for_each_below(100, [](int) {}), body(); }, kNothing);
}

int fibonacci(int n, const Thunk& at_leaf) {
  if (n < 2) return at_leaf(), n;
  int first = 0;
  int second = 0;
  invoke_both([&] { first = fibonacci(n - 1, at_leaf); },
              [&] { second = fibonacci(n - 2, at_leaf); });
  return first + second;
}

std::string message_of(const Thunk& failing) {
  try {
    failing();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TASK_TEST(Parallel, RunsEachBodyOnce) {
  EXPECT_EQ(fibonacci(20, kNothing), 6765);
  EXPECT_EQ(fibonacci(12, yield), 144);
  std::vector<int> calls(static_cast<std::size_t>(scaled(100'000)));
  parallel_for(calls.begin(), calls.end(), [](int& count) { ++count; });
  parallel_for(0, calls.size(), [&](std::size_t i) { calls[i] += 10; });
  EXPECT_EQ(std::ranges::count(calls, 11), std::ssize(calls));
}

TASK_TEST(Parallel, ReducesInOrderAndUsesTheInitialValueOnce) {
  std::string expected = ">";
  for (int i = 0; i < 300; ++i) expected += std::to_string(i);
  const auto check = [&] {
    EXPECT_EQ(concatenate(300,
                          [](int i) {
                            if (i % 7 == 0) yield();
                            return std::to_string(i);
                          }),
              expected);
  };
  check();
  when_nested(check);
  EXPECT_EQ(concatenate(0, nullptr), ">");
}

VIRTUAL_TEST(Parallel, TakesBoundsOfAnyTypeAndValuesThatOnlyMove) {
  const auto itself = [](auto i) { return i; };
  EXPECT_EQ(parallel_reduce(std::int8_t{-128}, std::int8_t{127}, 0, itself), -255);
  EXPECT_EQ(parallel_reduce(INT64_MAX - 2, INT64_MAX, std::int64_t{0}, itself, std::bit_xor<>()),
            3);
  EXPECT_EQ(parallel_reduce(5U, -1, 7U, itself), 7U);
  EXPECT_THROW(parallel_for(-1, 5U, itself), UsageError);
  EXPECT_THROW(parallel_for(INT64_MIN, INT64_MAX, itself), UsageError);

  using Box = std::unique_ptr<int>;
  const std::array numbers{3, 9, 4};
  const Box largest = parallel_reduce(
      numbers.begin(), numbers.end(), std::make_unique<int>(0),
      [](int number) { return yield(), std::make_unique<int>(number); },
      [](Box left, Box right) { return std::move(*left < *right ? right : left); });
  EXPECT_EQ(*largest, 9);
}

VIRTUAL_TEST(Parallel, StartsATaskOnlyWhenABodyWaits) {
  struct Counter final : TaskListener {
    void on_create(const TaskInfo& /*task*/) override { ++created; }
    void on_end(const TaskInfo& /*task*/) override { ++ended; }
    int created = 0;
    int ended = 0;
  } counter;
  const Listening listening(counter);
  std::string order;
  parallel_invoke([&] { order += 'a'; }, [&] { order += 'b'; }, [&] { order += 'c'; });
  EXPECT_EQ(order, "abc");
  EXPECT_EQ(fibonacci(10, kNothing), 55);
  settle();
  EXPECT_EQ(counter.created, 0);
  when_stolen(kNothing);
  settle();
  EXPECT_EQ(counter.created, 1);
  EXPECT_EQ(counter.ended, 1);
}

TASK_TEST(Parallel, BodiesCanWaitForEachOther) {
  const auto pipeline = [] {
    Channel<int> numbers;
    Channel<int> doubled;
    int sum = 0;
    parallel_invoke(
        [&] {
          for (const int value : doubled) sum += value;
        },
        [&] {
          for (const int value : numbers) doubled.send(2 * value);
          doubled.close();
        },
        [&] {
          for (int i = 1; i <= 10; ++i) numbers.send(i);
          numbers.close();
        });
    EXPECT_EQ(sum, 110);
    WaitGroup barrier(50);
    for_each_below(50, [&](int) { barrier.done(), barrier.wait(); });
  };
  pipeline();
  when_nested(pipeline);
}

VIRTUAL_TEST(Parallel, BodiesSleepTogether) {
  const TimePoint start = now();
  for_each_below(scaled(100), [](int) { for_each_below(5, [](int) { sleep_for(1s); }); });
  EXPECT_EQ(now() - start, 1s);
}

VIRTUAL_TEST(Parallel, ALongLoopOfWaitingBodiesTakesABoundedNumberOfTasks) {
  if (scaled(100) < 100) GTEST_SKIP() << "a sanitizer needs too much memory for so many tasks";
  constexpr int kMost = sizeof(void*) == 8 ? 10'000 : 250;
  for (const int count : {kMost, 6 * kMost}) {
    Crowd crowd;
    for_each_below(count, [&](int) { crowd.enter(), sleep_for(1s), crowd.leave(); });
    EXPECT_GE(crowd.most(), kMost);
    EXPECT_LE(crowd.most(), 2 * kMost);
  }
}

PLAIN_TEST(Parallel, IdleProcessorsStealFromABodyThatNeverForksAgain) {
  run({.processors = 4}, [] {
    const auto meet = [] {
      std::atomic<int> arrived{0};
      for_each_below(4, [&](int) { ++arrived, spin_until([&] { return arrived == 4; }); });
    };
    meet();
    when_nested(meet);
  });
}

TASK_TEST(Parallel, TheFirstErrorCancelsTheOtherBodiesAndIsRethrown) {
  for (const int failing : {0, 5, 9}) {
    WaitGroup begun(10);
    std::atomic<int> unwound{0};
    const auto body = [&](int i) {
      begun.done();
      if (i == failing) begun.wait(), fail_with("first");
      try {
        for_each_below(2, [](int) { hang(); });
      } catch (const Cancelled&) {
        EXPECT_EQ(cancel_reason(), CancelReason::failure);
        const Shield shield;
        sleep_for(100us);
        ++unwound;
      }
      fail_with("later");
    };
    EXPECT_EQ(message_of([&] { for_each_below(10, body); }), "first");
    EXPECT_EQ(unwound, 9);
    EXPECT_FALSE(cancelled());
  }
}

VIRTUAL_TEST(Parallel, AnErrorStopsTheCallWhileAnotherBodyIsSlowToCancel) {
  for (int failing = 1; failing < 8; ++failing) {
    for (int slow = 1; slow < 8; ++slow) {
      const auto body = [&](int i) {
        if (i == 0) sleep_for(2s), fail_with("second");
        if (i == failing) sleep_for(1s), fail_with("first");
        const Shield shield;
        if (i == slow) sleep_for(3s);
      };
      EXPECT_EQ(message_of([&] { for_each_below(8, body); }), "first") << failing << ' ' << slow;
      const auto nth = [&](int i) { return Thunk([&body, i] { body(i); }); };
      EXPECT_EQ(message_of([&] { parallel_invoke(nth(0), nth(failing), nth(slow)); }), "first");
    }
  }
}

TASK_TEST(Parallel, IsUndisturbedByDumps) {
  std::atomic<bool> is_done{false};
  const PlainThread dumper([&] {
    for (int round = 0; round < scaled(200); ++round) static_cast<void>(describe_tasks());
    is_done = true;
  });
  for (; !is_done; yield()) {
    EXPECT_EQ(concatenate(3, [](int i) { return std::to_string(i); }), ">012");
  }
}

VIRTUAL_TEST(Parallel, AnErrorSkipsTheBodiesThatHaveNotBegun) {
  int calls = 0;
  const auto body = [&](int i) { ++calls, i == 30 ? fail_with("stop") : void(); };
  EXPECT_EQ(message_of([&] { for_each_below(100, body); }), "stop");
  EXPECT_EQ(calls, 31);
}

TASK_TEST(Parallel, AnErrorThatIsCaughtInsideABodySparesTheOuterCall) {
  Promise<> handled;
  bool went_on = false;
  invoke_both(
      [&] {
        EXPECT_EQ(message_of([] { invoke_both(hang, [] { fail_with("inner"); }); }), "inner");
        EXPECT_EQ(fibonacci(8, yield), 21);
        handled.set_value();
      },
      [&] { handled.get(), went_on = true; });
  EXPECT_TRUE(went_on);
}

TASK_TEST(Parallel, CancellingTheCallerStopsEveryBody) {
  WaitGroup begun(6);
  std::atomic<int> stopped{0};
  const Task<int> caller = spawn([&] {
    for_each_below(6, [&](int) {
      const Finally count([&] { stopped += cancel_reason() == CancelReason::requested ? 1 : 0; });
      begun.done();
      EXPECT_THROW(hang(), Cancelled);
    });
    return 1;
  });
  begun.wait();
  caller.cancel();
  EXPECT_THROW(caller.join(), TaskCancelled);
  EXPECT_EQ(stopped, 6);
  run_cancelled([] { EXPECT_THROW(invoke_both(nullptr, nullptr), Cancelled); });
}

TASK_TEST(Parallel, ATimeoutEndsALoopThatNeverWaits) {
  const auto for_hours = [](int) { for_each_below(1'000'000, [](int) {}); };
  EXPECT_FALSE(with_timeout(2ms, [&] { for_each_below(1'000'000, for_hours); }));
}

VIRTUAL_TEST(Parallel, ADeadlineGoesDownAndWorkThatItCutsShortNeverLooksDone) {
  when_stolen([] { EXPECT_FALSE(current_deadline()); });
  when_nested([] {
    const TimePoint deadline = now() + 1s;
    EXPECT_FALSE(with_deadline(deadline, [&] {
      invoke_both(yield, [&] {
        EXPECT_EQ(current_deadline(), deadline);
        EXPECT_THROW(hang(), Cancelled);
        EXPECT_EQ(cancel_reason(), CancelReason::deadline);
      });
      ADD_FAILURE() << "the call returned";
    }));
    EXPECT_EQ(now(), deadline);
  });
  EXPECT_THROW(invoke_both(yield, [] { throw Cancelled{}; }), TaskCancelled);
}

VIRTUAL_TEST(Parallel, WorksInTheCleanUpOfAShutdownOrAnException) {
  int sums = 0;
  const auto clean_up = [&] { sums += fibonacci(6, [] { sleep_for(1ms); }); };
  EXPECT_FALSE(with_timeout(1s, [&] {
    when_nested([&] {
      const Finally guard(clean_up);
      hang();
    });
  }));
  const PlainThread thread([&] {
    run({.virtual_time = true}, [&] {
      go({.daemon = true}, [&] {
        EXPECT_THROW(invoke_both(hang, hang), Cancelled);
        const Shield shield;
        clean_up();
      });
      settle();
    });
    EXPECT_EQ(sums, 16);
  });
}

TASK_TEST(Parallel, StolenBodiesHaveTheContextOfTheInnermostCall) {
  const TaskLocal<std::string> request{kInherited};
  const TaskLocal<int> own;
  when_nested([&] {
    set_priority(7);
    when_stolen([] { EXPECT_EQ(priority(), 7); });
    set_priority(kDefaultPriority);
    *own = 1;
    when_stolen([&] { EXPECT_EQ(*own, 0); });
    *request = "outer";
    when_nested([&] {
      *request = "inner";
      when_stolen([&] { when_stolen([&] { EXPECT_EQ(*request, "inner"); }); });
    });
  });
#ifndef __SOFTFP__
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  when_stolen([] { EXPECT_EQ(std::fegetround(), FE_UPWARD); });
#endif
}

TASK_TEST(Parallel, WorksInPinnedAndStacklessTasks) {
  spawn({.pinned = true}, [] {
    const std::optional<std::size_t> processor = current_processor();
    EXPECT_EQ(fibonacci(12, yield), 144);
    EXPECT_EQ(current_processor(), processor);
  }).join();
  const auto stackless = []() -> Async<int> {
    const int before = fibonacci(10, yield);
    co_await after(1us);
    co_return before + fibonacci(9, yield);
  };
  EXPECT_EQ(spawn(stackless).join(), 89);
}

PLAIN_TEST(Parallel, WorksOnAHostedScheduler) {
  HostedScheduler hosted;
  const Task<int> task = hosted.spawn([] { return fibonacci(10, yield); });
  while (!task.done()) hosted.run_ready();
  EXPECT_EQ(task.join(), 55);
}

}  // namespace
}  // namespace sinew::test
