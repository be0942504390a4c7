// A program that has thread-locals, and no hooks.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sinew/sinew.hpp>

#include "support/eventually.hpp"
#include "support/fixture.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

thread_local int variable = 0;

[[gnu::noinline]] int* address_now() {
  asm volatile("");  // a side effect, so that calls are never merged
  return &variable;
}

TASK_TEST(ThreadLocal, ItsAddressStaysRightAcrossWaits) {
  Scope scope;
  for (int task = 0; task < 30; ++task) {
    scope.go([] {
      const int* const first = address_now();
      for (int round = 0; round < scaled(200); ++round) {
        ASSERT_EQ(first, address_now());
        round % 2 == 0 ? sleep_for(20us) : yield();
      }
    });
  }
}

PLAIN_TEST(ThreadLocal, PinnedTasksShareTheirThreads) {
  run({.processors = 2}, [] {
    const TaskOptions second{.processor = 1};
    const Task<int*> one = spawn(second, [] { return yield(), address_now(); });
    EXPECT_EQ(spawn(second, address_now).join(), one.join());
  });
}

PLAIN_TEST(ThreadLocal, TasksShareThemOnOneProcessorOrIfTheyAreToldTo) {
  run({.processors = 1}, [] { EXPECT_EQ(spawn(address_now).join(), address_now()); });
  run({.processors = 1, .max_processors = 2, .share_thread_locals = true}, [] {
    const Pin pin;
    EXPECT_EQ(spawn({.processor = 0}, address_now).join() == address_now(),
              current_processor() == 0);
  });
}

std::atomic<int> live_objects;

struct Counted {
  Counted() { ++live_objects; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --live_objects; }
};

/// Runs so many tasks at once, each of which makes a thread_local object.
void make_objects(int count) {
  WaitGroup unstarted(count);
  Scope scope;
  for (int task = 0; task < count; ++task) {
    scope.go([&] {
      thread_local const Counted object;
      unstarted.done();
      unstarted.wait();
    });
  }
}

PLAIN_TEST(TlsBlock, ObjectsAreKeptForLaterTasksAndDestroyedWithTheScheduler) {
  run({.processors = 2}, [] {
    make_objects(20);
    EXPECT_EQ(live_objects, 20);
    for (int round = 0; round < 20; ++round) make_objects(20);
    EXPECT_LT(live_objects, 200);  // of 420, though one processor's cache may hoard 128
  });
  EXPECT_EQ(live_objects, 0);
}

PLAIN_TEST(TlsBlock, ThoseOfABurstAreDestroyedOnceTheyAreIdle) {
  Scheduler scheduler({.processors = 2});
  // ThreadSanitizer's own thread-locals are so large that more tasks would be pinned instead.
  scheduler.spawn(make_objects, kTsan ? 10 : 100).join();
  EXPECT_NO_THROW(eventually([] { return live_objects == 0; }));
}

PLAIN_TEST(TlsBlock, TasksPastTheLimitArePinnedInstead) {
  if (kAsan || kTsan || kEmulated) GTEST_SKIP() << "so many blocks are slow there";
  run({.processors = 2}, [] {
    make_objects(4500);
    EXPECT_GT(live_objects, 4000);
    EXPECT_LT(live_objects, 4200);
  });
}

PLAIN_TEST(TlsBlock, SetuidReturnsWhileOtherTasksKeepRunning) {
  if (kTsan) GTEST_SKIP() << "TSan does not expect glibc's signal";
  run({.processors = 2}, [] {
    std::atomic<bool> is_spinning = false;
    std::atomic<bool> is_done = false;
    Scope scope;
    scope.go([&] {
      for (is_spinning = true; !is_done;) {
      }
    });
    eventually([&] { return is_spinning.load(); });
    EXPECT_EQ(setuid(getuid()), 0);
    is_done = true;
  });
}

PLAIN_TEST(TlsBlock, SetuidReturnsWhileBlocksAreBeingMade) {
  if (kTsan || kEmulated) GTEST_SKIP() << "they do not expect glibc's signal";
  Scheduler scheduler({.processors = 2});
  const Task<> maker = scheduler.spawn(make_objects, scaled(300));
  for (; !maker.done(); sleep_for(100us)) ASSERT_EQ(setuid(getuid()), 0);
  maker.join();
}

TASK_TEST(TlsBlock, ATaskCanForkAndRunAHostedScheduler) {
  variable = 7;
  const pid_t child = fork();
  if (child == 0) _exit(variable);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 7);

  HostedScheduler hosted;
  const Task<int> inner = hosted.spawn([] { return yield(), variable; });
  while (!inner.done()) hosted.run_ready();
  EXPECT_EQ(inner.join(), 7);
}

TEST(TlsBlockDeathTest, ExitInATaskUnwindsTheOthersFirst) {
  if (kEmulated) GTEST_SKIP() << "the test program cannot start itself there";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_in_task = [] {
    run({.processors = 2}, [] {
      WaitGroup unstarted(1);
      go([&] {
        const std::shared_ptr<void> reporter(nullptr,
                                             [](void*) { std::fputs("unwound ", stderr); });
        unstarted.done();
        sleep_for(1h);
      });
      unstarted.wait();
      static const std::shared_ptr<void> late(nullptr, [](void*) { std::fputs("static", stderr); });
      std::exit(3);  // NOLINT(concurrency-mt-unsafe)
    });
  };
  EXPECT_EXIT(exit_in_task(), testing::ExitedWithCode(3), "unwound static");
}

}  // namespace
}  // namespace sinew::test
