// Shuffled schedules. Each SEEDED_TEST elsewhere uses them on one of Sinew's own primitives.
#include <algorithm>
#include <cstdlib>
#include <set>
#include <sinew/testing.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

std::string schedule_under(std::uint64_t seed, bool virtual_time) {
  std::string trace;
  run({.virtual_time = virtual_time, .seed = seed}, [&] {
    Channel<int> channel(1);
    in_tasks(6, [&](int i) {
      for (int round = 0; round < 20; ++round) {
        trace += static_cast<char>('a' + i);
        trace += select(on(after(0s), [] { return '<'; }), on(after(0s), [] { return '>'; }));
        i % 2 == 0 ? static_cast<void>(channel.send(0)) : static_cast<void>(channel.recv());
        yield();
      }
    });
  });
  return trace;
}

PLAIN_TEST(Seed, GivesTheSameScheduleEveryTimeAndEachSeedItsOwn) {
  for (const bool virtual_time : {true, false}) {
    std::set<std::string> schedules;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const std::string schedule = schedule_under(seed, virtual_time);
      EXPECT_EQ(schedule_under(seed, virtual_time), schedule);
      schedules.insert(schedule);
    }
    EXPECT_EQ(schedules.size(), 10U);
  }
}

PLAIN_TEST(Seed, ReachesEveryOrderOfEqualTasksButKeepsPriorities) {
  std::set<std::string> orders;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::string order;
    run({.seed = seed}, [&] {
      go({.priority = 0}, [&] { order += 'L'; });
      for (const char name : {'a', 'b', 'c'}) go([&order, name] { order += name; });
      go({.priority = 255}, [&] { order += 'H'; });
    });
    orders.insert(order);
  }
  EXPECT_EQ(orders, (std::set<std::string>{"HabcL", "HacbL", "HbacL", "HbcaL", "HcabL", "HcbaL"}));
}

/// Right in first-in, first-out order, and in most others.
void publish_too_early() {
  Promise<> ready;
  int value = 0;
  in_tasks(2, [&](int i) {
    if (i == 0) return ready.set_value(), yield(), static_cast<void>(value = 1);
    ready.get();
    for (int turn = 0; turn < 3; ++turn) yield();
    if (value != 1) fail_with("read before it was written");
  });
}

PLAIN_TEST(FindFailingSeed, FindsPrintsAndRepeatsAPlantedOrderingBug) {
  EXPECT_NO_THROW(run({.virtual_time = true}, publish_too_early));
  testing::internal::CaptureStderr();
  const SeedFailure failure =
      find_failing_seed(publish_too_early, {.seeds = 1000, .first_seed = 500})
          .value_or(SeedFailure{0, "none failed"});
  EXPECT_CONTAINS(testing::internal::GetCapturedStderr(), std::to_string(failure.seed));
  EXPECT_CONTAINS(failure.reason, "read before it was written");
  ASSERT_GE(failure.seed, 500U);
  EXPECT_FALSE(
      find_failing_seed(publish_too_early, {.seeds = failure.seed - 500, .first_seed = 500}));
  EXPECT_THROW(run({.virtual_time = true, .seed = failure.seed}, publish_too_early),
               std::runtime_error);
}

PLAIN_TEST(FindFailingSeed, CountsStallsAndUnjoinedErrorsAsFailures) {
  EXPECT_TRUE(find_failing_seed(hang));
  EXPECT_TRUE(find_failing_seed([] { go(hang); }));
  EXPECT_TRUE(find_failing_seed([] { sleep_for(2s); }, {.time_limit = 1s}));
  EXPECT_TRUE(find_failing_seed([] { spawn(fail_with, "unjoined"); }));
  EXPECT_TRUE(find_failing_seed([] { throw 7; }));
  int runs = 0;
  EXPECT_FALSE(find_failing_seed([&] { ++runs, sleep_for(1h); }, {.seeds = 7}));
  EXPECT_EQ(runs, 7);
}

PLAIN_TEST(FindFailingSeed, RunsOnlyTheSeedInTheEnvironment) {
  setenv("SINEW_SEED", "12345", 1);  // NOLINT(concurrency-mt-unsafe): no other thread exists
  int runs = 0;
  EXPECT_FALSE(find_failing_seed([&] { ++runs; }));
  const auto failure = find_failing_seed([] { fail_with("always"); });
  unsetenv("SINEW_SEED");  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(runs, 1);
  EXPECT_TRUE(failure && failure->seed == 12345);
}

}  // namespace
}  // namespace sinew::test
