// Starting and joining tasks, and how long they and what they hold live.
#include <array>
#include <numeric>

#include "helpers.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Task, StartsOnlyOnceItsStarterWaits) {
  bool ran = false;
  go([&] { ran = true; });
  EXPECT_FALSE(ran);
  yield();
  EXPECT_TRUE(ran);
}

TASK_TEST(Task, TakesArgumentsAsAThreadDoes) {
  std::string copied = "copied ";
  std::string referred;
  const auto concatenate = [](std::string first, std::unique_ptr<int> second, std::string& into) {
    into = std::move(first) + std::to_string(*second);
  };
  const Task<> task = spawn(concatenate, copied, std::make_unique<int>(7), std::ref(referred));
  copied.clear();
  task.join();
  EXPECT_EQ(referred, "copied 7");
  EXPECT_EQ(spawn(&std::string::size, &referred).join(), 8U);
}

template <std::size_t Count>
void expect_capture_of() {
  std::array<int, Count> numbers{};
  std::iota(numbers.begin(), numbers.end(), 1);
  const std::string name(Count, 'n');
  EXPECT_TRUE(spawn({.name = name}, [numbers] { return numbers; }).join() == numbers) << Count;
}

TASK_TEST(Task, CarriesCallablesResultsAndNamesOfAnySize) {
  expect_capture_of<1>();
  expect_capture_of<100>();
  expect_capture_of<3000>();
}

TASK_TEST(Task, GivesItsResultOrErrorToEveryJoiner) {
  Promise<> start;
  const Task<std::string> good = spawn([&] { return start.get(), std::string(100, 'x'); });
  const Task<> bad = spawn([&] { start.get(), fail_with("bad"); });
  EXPECT_FALSE(good.done());
  in_tasks_and_threads(8, [&](int i) {
    if (i == 6) start.set_value();
    EXPECT_EQ(Task<std::string>(good).join(), std::string(100, 'x'));
    EXPECT_EQ(error_of([&] { bad.join(); }), "bad");
  });
  EXPECT_TRUE(good.done() && bad.done());
}

TASK_TEST(Task, MovesOutAResultThatCannotBeCopied) {
  const auto task = spawn([] {
    std::vector<std::unique_ptr<int>> values;
    values.push_back(std::make_unique<int>(5));
    return values;
  });
  wait(task.ending());
  EXPECT_EQ(*task.join().at(0), 5);
}

TASK_TEST(Task, HasDestroyedItsCallableOnItsOwnStackWhenItEnds) {
  const TaskLocal<int> identity;
  int destroyed_by = 0;
  std::shared_ptr<void> captured(nullptr, [&](void* /*null*/) {
    yield();
    destroyed_by = *identity;
  });
  const Task<> task = spawn([&identity, held = std::move(captured)] { *identity = 7; });
  task.join();
  EXPECT_EQ(destroyed_by, 7);
}

VIRTUAL_TEST(Task, KeepsItsResultUntilItHasEndedAndTheLastHandleHasGone) {
  auto result = std::make_shared<int>();
  auto task = spawn([&] { return result; });
  auto copy = task;
  settle();
  task = {};
  EXPECT_EQ(result.use_count(), 2);
  copy = {};
  EXPECT_EQ(result.use_count(), 1);

  spawn([&] { return ++*result, result; });
  settle();
  EXPECT_EQ(*result, 1);
  EXPECT_EQ(result.use_count(), 1);
}

TASK_TEST(Task, IsNotStartedIfCopyingAnArgumentThrows) {
  struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable& /*other*/) { fail_with("no copy"); }
  };
  const Uncopyable argument;
  const auto start = [&] { go([](const Uncopyable& /*copy*/) { ADD_FAILURE(); }, argument); };
  EXPECT_EQ(error_of(start), "no copy");
}

TASK_TEST(Task, GetsTheStackSizeThatItAsksFor) {
  const auto use_a_megabyte = [] {
    std::array<volatile char, 1 << 20> frame;
    for (std::size_t i = 0; i < frame.size(); i += 512) frame[i] = 1;
    return frame[0] == 1;
  };
  spawn([] {}).join();  // leaves a small stack to be reused by mistake
  EXPECT_TRUE(spawn({.stack_size = 2 << 20}, use_a_megabyte).join());
  EXPECT_TRUE(run({.processors = 1, .stack_size = 2 << 20}, use_a_megabyte));
}

long sum_of_tree(long first, long count) {
  if (count == 1) return first;
  std::array<Task<long>, 10> children;
  for (Task<long>& child : children) {
    child = spawn(sum_of_tree, first, count / 10);
    first += count / 10;
  }
  long sum = 0;
  for (const Task<long>& child : children) sum += child.join();
  return sum;
}

TASK_TEST(Task, TreesAddUp) {
  const long leaves = kTsan ? 100 : 10'000;
  EXPECT_EQ(sum_of_tree(0, leaves), leaves * (leaves - 1) / 2);
}

PLAIN_TEST(Task, MoreCanBeParkedThanAProcessMayHaveMappings) {
  if (kAsan || kTsan || sizeof(void*) < 8) GTEST_SKIP() << "needs too much memory";
  run({.processors = 2, .stack_size = coro::kMinStackSize}, [] {
    constexpr int kTasks = 70'000;
    WaitGroup everyone(kTasks);
    std::atomic<int> woken{0};
    in_tasks(kTasks, [&](int /*i*/) {
      everyone.done();
      everyone.wait();
      ++woken;
    });
    EXPECT_EQ(woken, kTasks);
  });
}

/// Ends `count` tasks on processor 0, where the caller is pinned, without letting it go idle.
void end_tasks(int count) {
  for (int i = 0; i < count; ++i) {
    bool ran = false;
    go({.processor = 0}, [&] { ran = true; });
    yield_until([&] { return ran; });
  }
}

THREAD_TEST(GcQueue, IsCollectedAtItsSeventeenthEntryAndNotItsSixteenth) {
  Scheduler scheduler(options);
  scheduler.go({.processor = 0}, [] {
    const std::uint64_t before = statistics()[0].collections;
    for (std::uint64_t round = 0; round < 3; ++round) {
      end_tasks(16);
      EXPECT_EQ(statistics()[0].uncollected, 16U);
      EXPECT_EQ(statistics()[0].collections, before + round);
      end_tasks(1);
      EXPECT_EQ(statistics()[0].uncollected, 0U);
      EXPECT_EQ(statistics()[0].collections, before + round + 1);
    }
  });
  scheduler.join();
}

THREAD_TEST(GcQueue, IsCollectedBeforeIdling) {
  Scheduler scheduler(options);
  Promise<std::uint64_t> collections;
  scheduler.go({.processor = 0}, [&] {
    end_tasks(3);
    EXPECT_EQ(statistics()[0].uncollected, 3U);
    collections.set_value(statistics()[0].collections);
    hang();
  });
  const std::uint64_t before = collections.get();
  spin_until([&] {
    const ProcessorStatistics first = scheduler.statistics()[0];
    return first.collections > before && first.uncollected == 0;
  });
  EXPECT_EQ(scheduler.statistics()[0].collections, before + 1);
}

THREAD_TEST(GcQueue, SparesATaskWhoseHandleIsHeld) {
  const std::string text(100, 'x');
  Task<std::string> held;
  {
    Scheduler scheduler(options);
    scheduler.go({.processor = 0}, [&] {
      held = spawn({.processor = 0}, [&] { return std::string(text); });
      yield_until([&] { return held.done(); });
      const std::uint64_t before = statistics()[0].collections;
      end_tasks(40);  // which would reuse its record, had that been freed
      EXPECT_GT(statistics()[0].collections, before);
      EXPECT_EQ(held.join(), text);
    });
    scheduler.join();
  }
  trim();
  EXPECT_GT(resources().task_blocks, 0U);
  held.cancel();
  EXPECT_EQ(held.join(), text);
}

VIRTUAL_TEST(GcQueue, KeepsMemoryBoundedOnAProcessorThatNeverIdles) {
  end_tasks(100);
  const Resources warm = resources();
  end_tasks(scaled(5000));
  EXPECT_TRUE(resources() == warm);
}

TASK_TEST(TaskLocal, GivesEachTaskAndThreadItsOwnValue) {
  const TaskLocal<int> number;
  const TaskLocal<std::string> text;
  *number = -1;
  in_tasks_and_threads(16, [&](int i) {
    EXPECT_EQ(*number, 0);
    *number = i;
    for (int turn = 0; turn < 20; ++turn, yield()) text->push_back('x');
    EXPECT_EQ(*number, i);
    EXPECT_EQ(text->size(), 20U);
  });
  EXPECT_EQ(*number, -1);
}

TASK_TEST(TaskLocal, IsDestroyedBeforeItsTaskOrThreadHasEnded) {
  const TaskLocal<std::shared_ptr<void>> local;
  int destroyed = 0;
  const auto set = [&] { local->reset(&destroyed, [](int* count) { ++*count; }); };
  spawn(set).join();
  EXPECT_EQ(destroyed, 1);
  std::thread(set).join();
  EXPECT_EQ(destroyed, 2);
}

VIRTUAL_TEST(TaskLocal, AtAnOldAddressStartsAfresh) {
  std::optional<TaskLocal<int>> local;
  local.emplace().get() = 5;
  EXPECT_EQ(local.emplace().get(), 0);
}

}  // namespace
}  // namespace sinew::test
