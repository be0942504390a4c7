// What each task has of a thread's state.
#include <poll.h>
#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <filesystem>
#include <latch>
#include <mutex>
#include <set>
#include <sinew/async.hpp>
#include <sinew/parallel.hpp>

#include "scheduler/compat/hook/threads/crowd.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

thread_local std::uint64_t last_user = 0;

TASK_TEST(HookedState, ParallelBodiesHaveTheirOwnAndCanWaitForEachOther) {
  constexpr int kBodies = 20;
  std::latch all_have_started(kBodies);
  parallel_for(0, kBodies, [&](int) {
    last_user = current_task_id();
    all_have_started.arrive_and_wait();
    EXPECT_EQ(last_user, current_task_id());
  });
  EXPECT_FALSE(
      with_timeout(1ms, [] { parallel_for(0, kBodies, [](int) { poll(nullptr, 0, -1); }); }));
}

TASK_TEST(HookedState, EachTaskHasItsOwnAcrossWaits) {
  constexpr int kTasks = 40;
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, nullptr), 0);
  std::latch all_have_started(kTasks);
  std::mutex mutex;
  std::set<pthread_t> threads;
  {
    const Crowd crowd(kTasks, [&] {
      last_user = current_task_id();
      pthread_setspecific(key, &last_user);
      all_have_started.arrive_and_wait();
      for (int round = 0; round < 20; ++round) {
        errno = round;
        round % 2 == 0 ? yield() : void(usleep(10));
        ASSERT_EQ(errno, round);
        ASSERT_EQ(last_user, current_task_id());
        ASSERT_EQ(pthread_getspecific(key), &last_user);
      }
      const std::lock_guard guard(mutex);
      threads.insert(pthread_self());
    });
  }
  EXPECT_EQ(threads.size(), std::size_t{kTasks});
  pthread_key_delete(key);
}

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

TASK_TEST(HookedState, ASignalMaskFollowsItsTaskAndEndsWithIt) {
  {
    const Crowd crowd(8, [] {
      const bool blocks = current_task_id() % 2 == 0;
      sigset_t pipe{};
      sigaddset(&pipe, SIGPIPE);
      if (blocks) pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
      for (int round = 0; round < 20; ++round, usleep(10)) ASSERT_EQ(is_blocked(SIGPIPE), blocks);
    });
  }
  const Crowd later(8, [] { EXPECT_FALSE(is_blocked(SIGPIPE)); });
}

LIBC_TEST(HookedState, ASignalThatItHasBlockedStaysPendingAcrossAWait) {
  Ends ends(Ends::kPipe);
  ends.near.reset();
  sigset_t pipe{};
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
  EXPECT_EQ(error_of(write(ends.far, "x", 1)), EPIPE);
  usleep(100);
  const timespec none{};
  EXPECT_EQ(sigtimedwait(&pipe, nullptr, &none), SIGPIPE);
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
}

TASK_TEST(HookedState, AStacklessTaskKeepsItWhileItHoldsALockOrAPin) {
  std::recursive_mutex mutex;
  int inside = 0;
  Scope scope;
  for (int task = 0; task < 4; ++task) {
    scope.go([&]() -> Async<> {
      {
        const Pin pin;
        last_user = current_task_id();
        co_await after(100us);
        EXPECT_EQ(last_user, current_task_id());
      }
      const std::lock_guard guard(mutex);
      EXPECT_EQ(++inside, 1);
      co_await after(100us);
      --inside;
    });
  }
}

[[gnu::noinline]] int use_stack(std::size_t bytes) {
  std::array<volatile char, 4096> frame{};
  return bytes > frame.size() ? use_stack(bytes - frame.size()) + frame[0] : 1;
}

LIBC_TEST(HookedState, ItsStackIsAThreadsAndItCanAskWhereThatIs) {
  EXPECT_EQ(use_stack(sizeof(void*) == 8 ? 2 << 20 : 512 << 10), 1);
  pthread_attr_t attributes;
  ASSERT_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  const auto* const frame = static_cast<char*>(__builtin_frame_address(0));
  EXPECT_LT(static_cast<std::size_t>(frame - static_cast<char*>(bottom)), size);
}

LIBC_TEST(HookedState, TheKernelAnswersQuestionsAboutItsThread) {
  cpu_set_t allowed;
  ASSERT_EQ(pthread_getaffinity_np(pthread_self(), sizeof allowed, &allowed), 0);
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    ASSERT_EQ(pthread_setaffinity_np(pthread_self(), sizeof one, &one), 0);
    EXPECT_EQ(sched_getcpu(), static_cast<int>(cpu));
  }
  pthread_setaffinity_np(pthread_self(), sizeof allowed, &allowed);
  clockid_t clock = 0;
  timespec used{};
  ASSERT_EQ(pthread_getcpuclockid(pthread_self(), &clock), 0);
  EXPECT_EQ(clock_gettime(clock, &used), 0);
}

PLAIN_TEST(HookedState, AParkedTaskIsRescuedFromABusyThread) {
  run({.processors = 1, .max_processors = 2}, [] {
    std::atomic<bool> has_woken = false;
    const Beside sleeper([&] { has_woken = usleep(1000) == 0; });
    yield();
    while (!has_woken) {
    }
    EXPECT_TRUE(has_woken);
  });
}

PLAIN_TEST(HookedState, ParkedTasksTakeNoThreads) {
  if (kAsan || kTsan) GTEST_SKIP() << "under a sanitizer they do";
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  run({.processors = 1}, [&] {
    const Ends ends;
    const Crowd crowd(200, [&] { EXPECT_EQ(read_byte(ends.near), 1); });
    yield();
    EXPECT_LT(count_threads(), 20);
    ends.put(std::string(200, 'x'));
  });
}

}  // namespace
}  // namespace sinew::test
