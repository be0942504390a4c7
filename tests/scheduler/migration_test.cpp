// What belongs to a task follows it from thread to thread.
#include <cerrno>
#include <set>
#include <sinew/generator.hpp>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// Returns on another thread, by filling this one with a pinned task. With one processor it yields.
void migrate() {
  if (statistics().size() == 1) return yield();
  const int error = errno;
  const auto left = std::make_shared<std::atomic<bool>>(false);
  const pid_t thread = gettid();
  go({.processor = current_processor()}, [left] { spin_until([&] { return left->load(); }); });
  errno = error;
  while (gettid() == thread) yield();
  *left = true;
}

TASK_TEST(Migration, ErrnoFollowsItsTask) {
  for (int i = 0; i < 4; ++i) {
    errno = 1000 + i;
    go([] { errno = EDOM; });
    migrate();
    EXPECT_EQ(errno, 1000 + i);
    EXPECT_EQ(close(-1), -1);
    EXPECT_EQ(errno, EBADF);
  }
}

TASK_TEST(Migration, ErrnoSurvivesEveryKindOfSwitch) {
  Mutex mutex;
  in_tasks(16, [&](int i) {
    for (int round = 0; round < scaled(100); ++round) {
      errno = 1000 + i;
      yield();
      sleep_for(1us);
      const std::lock_guard guard(mutex);
      spawn([] { errno = EDOM; }).join();
      ASSERT_EQ(errno, 1000 + i);
    }
  });
}

TASK_TEST(Migration, ACaughtExceptionFollowsItsTask) {
  const auto rethrow_elsewhere = [] {
    try {
      fail_with("mine");
    } catch (...) {
      migrate();
      EXPECT_FALSE(spawn([] { return static_cast<bool>(std::current_exception()); }).join());
      throw;
    }
  };
  EXPECT_EQ(error_of(rethrow_elsewhere), "mine");
  EXPECT_FALSE(std::current_exception());
}

TASK_TEST(Migration, AnExceptionInFlightFollowsItsTask) {
  const auto unwind_elsewhere = [] {
    const Finally guard([] {
      migrate();
      EXPECT_EQ(std::uncaught_exceptions(), 1);
      EXPECT_EQ(spawn([] { return std::uncaught_exceptions(); }).join(), 0);
    });
    fail_with("in flight");
  };
  EXPECT_EQ(error_of(unwind_elsewhere), "in flight");
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}

TASK_TEST(Migration, HandlersMayEndInAnyOrder) {
  in_tasks(12, [](int i) {
    const std::string own = std::to_string(i);
    for (int round = 0; round < scaled(100); ++round) {
      const auto wait_in_handler = [&] {
        try {
          const Finally guard(yield);
          throw std::runtime_error(own);
        } catch (...) {
          for (int turn = 0; turn < (i + round) % 5; ++turn) yield();
          throw;
        }
      };
      ASSERT_EQ(error_of(wait_in_handler), own);
      ASSERT_EQ(std::uncaught_exceptions(), 0);
    }
  });
}

TASK_TEST(Migration, ATaskKeepsItsIdentityAndLearnsItsNewProcessor) {
  const TaskLocal<int> local;
  Mutex mutex;
  const std::lock_guard guard(mutex);
  *local = 7;
  const auto before = current_processor();
  migrate();
  EXPECT_EQ(current_processor() != before, options.processors > 1);
  EXPECT_EQ(*local, 7);
}

TASK_TEST(Migration, AGeneratorMayWaitAndMoveWithItsTask) {
  Generator<int> errors([](auto& emit) {
    for (int i = 0; i < 3; ++i) {
      errno = 1000 + i;
      migrate();
      sleep_for(1us);
      emit(errno);
    }
  });
  int expected = 1000;
  errno = EDOM;
  for (const int error : errors) {
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(error, expected++);
  }
  EXPECT_EQ(expected, 1003);
}

TASK_TEST(Migration, ACoroutineMayPassFromTaskToTask) {
  int count = 0;
  Coroutine coroutine([&](auto& suspend) {
    for (;; suspend()) yield(), ++count;
  });
  Mutex mutex;
  in_tasks_and_threads(8, [&](int /*i*/) {
    for (int round = 0; round < 50; ++round) {
      const std::lock_guard guard(mutex);
      coroutine.resume();
    }
  });
  EXPECT_EQ(count, 400);
}

VIRTUAL_TEST(Migration, ATimeoutPassesThroughAGenerator) {
  bool unwound = false;
  Generator<int> stuck([&](auto& /*emit*/) {
    const Finally guard([&] { unwound = true; });
    hang();
  });
  EXPECT_FALSE(with_timeout(1s, [&] { stuck.next(); }));
  EXPECT_TRUE(unwound);
}

TASK_TEST(Migration, ValuesSentFromChangingThreadsArriveInOrder) {
  Channel<int> channel(kUnbounded);
  for (int i = 0; i < 6; ++i, migrate()) channel.send(i);
  for (int i = 0; i < 6; ++i) EXPECT_EQ(channel.recv(), i);
}

TASK_TEST(Pinning, KeepsATaskOnOneThreadAndTakesProcessorsInTurn) {
  Mutex mutex;
  std::multiset<std::optional<std::size_t>> homes;
  const auto stay = [&] {
    const pid_t thread = gettid();
    for (int round = 0; round < scaled(100); ++round) {
      spawn(yield).join();
      sleep_for(1us);
      const std::lock_guard guard(mutex);
      yield();
      ASSERT_EQ(gettid(), thread);
    }
    const std::lock_guard guard(mutex);
    homes.insert(current_processor());
  };
  Scope scope;
  for (std::size_t i = 0; i < 2 * options.processors; ++i) scope.go({.pinned = true}, stay);
  scope.join();
  for (std::size_t i = 0; i < options.processors; ++i) EXPECT_EQ(homes.count(i), 2U) << i;
}

TASK_TEST(Pinning, PutsATaskOnTheProcessorThatItNames) {
  for (std::size_t i = 0; i < options.processors; ++i) {
    EXPECT_EQ(spawn({.processor = i}, current_processor).join(), i);
  }
  const PlainThread thread([] { EXPECT_FALSE(current_processor()); });
}

}  // namespace
}  // namespace sinew::test
