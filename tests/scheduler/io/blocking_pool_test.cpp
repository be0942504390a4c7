// How the blocking thread pool shares its helper threads among calls and processors.
#include <set>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

/// Returns only if that many calls can run at once.
void call_together(int count) {
  WaitGroup arrivals(count);
  in_tasks(count, [&](int) { blocking([&] { arrivals.done(), arrivals.wait(); }); });
}

PLAIN_TEST(BlockingPool, KeepsToOneHelperAfterABurst) {
  run({.processors = 1, .max_processors = 1}, [] {
    call_together(4);
    std::set<pid_t> helpers;
    for (int call = 0; call < 8; ++call) helpers.insert(blocking(gettid));
    EXPECT_EQ(helpers.size(), 1U);
  });
}

PLAIN_TEST(BlockingPool, GivesEachProcessorAHelperOfItsOwnUpToTheLimit) {
  for (const std::size_t limit : {1U, 2U, 64U}) {
    Scheduler scheduler({.processors = 3, .max_helpers = limit});
    std::set<pid_t> helpers;
    for (std::size_t call = 0; call < 9; ++call) {
      helpers.insert(
          scheduler.spawn({.processor = call % 3}, [] { return blocking(gettid); }).join());
    }
    EXPECT_EQ(helpers.size(), std::min<std::size_t>(limit, 3));
  }
}

PLAIN_TEST(BlockingPool, LosesNoHelperToCallsThatTimeOutAsItIsHandedOver) {
  run({.processors = 3, .max_helpers = 2}, [] {
    in_tasks(8, [](int task) {
      for (int round = 0; round < 200; ++round) {
        with_timeout(1us * ((task + round) % 40), [] { blocking(kNothing); });
      }
    });
    call_together(2);
  });
}

}  // namespace
}  // namespace sinew::test
