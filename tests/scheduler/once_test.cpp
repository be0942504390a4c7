#include <sinew/sinew.hpp>
#include <thread>

#include "support/fixture.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

TASK_TEST(Once, TasksAndThreadsWaitForOneCall) {
  Once once;
  int calls = 0;
  const auto use = [&] {
    once.call([&] { sleep_for(1ms), ++calls; });
    EXPECT_EQ(calls, 1);
  };
  const std::jthread thread(use);
  Scope scope;
  for (int task = 0; task < 200; ++task) scope.go(use);
  scope.join();
  EXPECT_TRUE(once.done());
}

VIRTUAL_TEST(Once, ALatecomerTakesOverAfterAFailureOrATimeout) {
  Once once;
  Scope scope;
  scope.go([&] { EXPECT_FALSE(with_timeout(2s, [&] { once.call([] { sleep_for(1h); }); })); });
  scope.go([&] { EXPECT_FALSE(with_timeout(1s, [&] { once.call([] { FAIL(); }); })); });
  scope.go(
      [&] { EXPECT_THROW(once.call([] { throw std::range_error("no"); }), std::range_error); });
  const Task<bool> last = scope.spawn([&] {
    bool was_called = false;
    once.call([&] { was_called = true; });
    return was_called;
  });
  yield();  // a join would run the last first
  EXPECT_TRUE(last.join());
}

TASK_TEST(Once, ARecursiveCallIsRefused) {
  static constinit Once once;
  EXPECT_THROW(once.call([] { once.call([] {}); }), UsageError);
  EXPECT_FALSE(once.done());
}

}  // namespace
}  // namespace sinew::test
