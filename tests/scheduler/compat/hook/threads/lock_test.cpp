// Mutexes, read-write locks and one-time initialisation.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>

#include <latch>
#include <mutex>
#include <shared_mutex>

#include "scheduler/compat/hook/threads/crowd.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

template <class Lockable>
void expect_exclusion_across_sleeps() {
  Lockable lockable;
  int count = 0;
  {
    const Crowd crowd(20, [&] {
      const std::lock_guard guard(lockable);
      const int before = count;
      usleep(100);
      count = before + 1;
    });
  }
  EXPECT_EQ(count, 20);
}

LIBC_TEST(HookedMutex, ExcludesOthersWhileItsHolderWaits) {
  expect_exclusion_across_sleeps<std::mutex>();
  expect_exclusion_across_sleeps<std::recursive_mutex>();
  expect_exclusion_across_sleeps<std::timed_mutex>();
  expect_exclusion_across_sleeps<std::shared_mutex>();
}

TASK_TEST(HookedMutex, TasksAndThreadsShareOne) {
  constexpr int kEach = scaled(2000);
  std::mutex mutex;
  int count = 0;
  const auto add = [&] {
    for (int round = 0; round < kEach; ++round) {
      const std::lock_guard guard(mutex);
      const int before = count;
      if (round % 16 == 0) yield();
      count = before + 1;
    }
  };
  {
    const std::jthread one(add);
    const std::jthread other(add);
    const Crowd tasks(8, add);
  }
  EXPECT_EQ(count, 10 * kEach);
}

ALONE_TEST(HookedMutex, ATaskParksForAThreadThatNeedsAnotherTask) {
  std::mutex mutex;
  std::latch is_held(1);
  std::latch may_release(1);
  const std::jthread holder([&] {
    const std::lock_guard guard(mutex);
    is_held.count_down();
    may_release.wait();
  });
  is_held.wait();
  const Task<> releaser = spawn([&] { may_release.count_down(); });
  const std::lock_guard guard(mutex);
  EXPECT_TRUE(releaser.done());
}

ALONE_TEST(HookedMutex, ATimeoutReachesItsHolderAndNoLockFails) {
  const Ends ends;
  std::mutex mutex;
  int timeouts = 0;
  {
    const Crowd crowd(5, [&] {
      const bool has_finished = with_timeout(1ms, [&] {
        const std::lock_guard guard(mutex);
        EXPECT_EQ(error_of(read_byte(ends.near)), ECANCELED);
      });
      timeouts += has_finished ? 0 : 1;
    });
  }
  EXPECT_EQ(timeouts, 5);
}

LIBC_TEST(HookedMutex, TimedLocksEndAtTheirDeadlines) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  {
    const Beside other([&] {
      timespec until = soon();
      EXPECT_EQ(pthread_mutex_timedlock(&mutex, &until), ETIMEDOUT);
      EXPECT_TRUE(has_passed(until));
      until = soon(CLOCK_MONOTONIC);
      EXPECT_EQ(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &until), ETIMEDOUT);
      EXPECT_TRUE(has_passed(until, CLOCK_MONOTONIC));
      until = {.tv_sec = -1, .tv_nsec = 0};
      EXPECT_EQ(pthread_rwlock_timedwrlock(&rwlock, &until), ETIMEDOUT);
      until = {.tv_sec = 0, .tv_nsec = -1};
      EXPECT_EQ(pthread_mutex_timedlock(&mutex, &until), EINVAL);
      EXPECT_EQ(pthread_mutex_trylock(&mutex), EBUSY);
    });
  }
  pthread_rwlock_unlock(&rwlock);
  pthread_mutex_unlock(&mutex);
}

LIBC_TEST(HookedMutex, ItsOwnerIsChecked) {
  if (kTsan) GTEST_SKIP() << "TSan reports these mistakes";
  pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_rwlock_wrlock(&rwlock);
  EXPECT_EQ(pthread_mutex_lock(&mutex), EDEADLK);
  EXPECT_EQ(pthread_rwlock_rdlock(&rwlock), EDEADLK);
  {
    const Beside other([&] { EXPECT_EQ(pthread_mutex_unlock(&mutex), EPERM); });
  }
  EXPECT_EQ(pthread_rwlock_unlock(&rwlock), 0);
  EXPECT_EQ(pthread_mutex_unlock(&mutex), 0);
}

TASK_TEST(HookedMutex, OneThatInheritsPriorityWorksAmongTasksAndThreads) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  pthread_mutex_t mutex;
  if (pthread_mutex_init(&mutex, &attributes) != 0) GTEST_SKIP() << "the kernel has none";
  int count = 0;
  const auto add = [&] {
    for (int round = 0; round < 20; ++round) {
      ASSERT_EQ(pthread_mutex_lock(&mutex), 0);
      const int before = count;
      usleep(10);
      count = before + 1;
      ASSERT_EQ(pthread_mutex_unlock(&mutex), 0);
    }
  };
  {
    const std::jthread thread(add);
    const Crowd tasks(3, add);
  }
  EXPECT_EQ(count, 80);
}

PLAIN_TEST(HookedMutex, ARobustOneOutlivesTheProcessOfTheTaskThatHeldIt) {
  if (kTsan || kEmulated) GTEST_SKIP() << "they cannot follow the death of a holder";
  auto* const mutex = static_cast<pthread_mutex_t*>(mmap(
      nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  ASSERT_EQ(pthread_mutex_init(mutex, &attributes), 0);
  const pid_t child = fork();
  if (child == 0) run([&] { _exit(pthread_mutex_lock(mutex)); });
  waitpid(child, nullptr, 0);
  EXPECT_EQ(pthread_mutex_trylock(mutex), EOWNERDEAD);
  pthread_mutex_unlock(mutex);
  munmap(mutex, sizeof *mutex);
}

LIBC_TEST(HookedRwlock, ReadersShareItAndAWriterWaitsForThem) {
  constexpr int kReaders = 5;
  std::shared_mutex rwlock;
  std::latch all_are_reading(kReaders);
  std::atomic<int> readers = 0;
  const Crowd crowd(kReaders, [&] {
    const std::shared_lock guard(rwlock);
    ++readers;
    all_are_reading.arrive_and_wait();
    usleep(1000);
    --readers;
  });
  all_are_reading.wait();
  const std::lock_guard guard(rwlock);
  EXPECT_EQ(readers, 0);
}

LIBC_TEST(HookedRwlock, OneThatPrefersWritersDoesNotStarveThem) {
  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  std::atomic<bool> has_written = false;
  std::latch is_being_read(1);
  std::once_flag first;
  const Crowd readers(8, [&] {
    while (!has_written) {
      pthread_rwlock_rdlock(&rwlock);
      std::call_once(first, [&] { is_being_read.count_down(); });
      usleep(1000);
      pthread_rwlock_unlock(&rwlock);
    }
  });
  is_being_read.wait();
  EXPECT_EQ(pthread_rwlock_wrlock(&rwlock), 0);
  has_written = true;
  pthread_rwlock_unlock(&rwlock);
}

ALONE_TEST(HookedMutex, ATaskThatMayNotParkDoesSoRatherThanDeadlock) {
  std::mutex wanted;
  std::latch is_held(1);
  const Beside holder([&] {
    const std::lock_guard guard(wanted);
    is_held.count_down();
    usleep(2000);
  });
  is_held.wait();
  const auto take_both = [&] {
    std::mutex other;
    const std::lock_guard first(other);
    const std::lock_guard second(wanted);
    return true;
  };
  EXPECT_TRUE(spawn({.pinned = true}, take_both).join());
}

ALONE_TEST(HookedOnce, APinnedLatecomerCallsItsOwnFunction) {
  if (kTsan) GTEST_SKIP() << "TSan's own pthread_once() cannot be left by an exception";
  std::once_flag once;
  int sum = 0;
  Scope scope;
  scope.go([&] {
    const auto fail = [] { throw std::range_error(std::to_string(usleep(2000))); };
    EXPECT_THROW(std::call_once(once, fail), std::range_error);
  });
  yield();
  for (const int addend : {1, 2}) {
    scope.go({.pinned = true}, [&, addend] { std::call_once(once, [&] { sum += addend; }); });
  }
  scope.join();
  EXPECT_EQ(sum, 1);
}

LIBC_TEST(HookedOnce, LatecomersWaitAndOneTakesOverAfterAFailure) {
  std::once_flag once;
  int calls = 0;
  const auto initialise = [&] {
    usleep(1000);
    // TSan's own pthread_once() cannot be left by an exception.
    if (++calls == 1 && !kTsan) throw std::range_error("the first fails");
  };
  std::atomic<int> served = 0;
  {
    const Crowd crowd(20, [&] {
      try {
        std::call_once(once, initialise);
        served += calls == (kTsan ? 1 : 2) ? 1 : 0;
      } catch (const std::range_error&) {  // NOLINT(bugprone-empty-catch): it is not served
      }
    });
  }
  EXPECT_EQ(served, kTsan ? 20 : 19);
}

template <int>
int slow_static() {
  static const int value = usleep(2000) + 7;
  return value;
}

ALONE_TEST(HookedOnce, TasksWaitForAStaticVariable) {
  if (kTsan) GTEST_SKIP() << "TSan replaces the C++ library's wait with one that blocks";
  const Crowd crowd(20, [] { EXPECT_EQ(slow_static<0>(), 7); });
}

PLAIN_TEST(HookedOnce, HostedTasksWaitForAStaticVariable) {
  if (kTsan) GTEST_SKIP() << "TSan replaces the C++ library's wait with one that blocks";
  HostedScheduler scheduler;
  const std::array tasks{scheduler.spawn(slow_static<1>), scheduler.spawn(slow_static<1>)};
  while (!tasks[0].done() || !tasks[1].done()) scheduler.run_ready();
  EXPECT_EQ(tasks[0].join() + tasks[1].join(), 14);
}

LIBC_TEST(HookedC11, ItsLocksAndConditionsWork) {
  mtx_t mutex;
  cnd_t changed;
  mtx_init(&mutex, mtx_timed);
  cnd_init(&changed);
  bool is_set = false;
  mtx_lock(&mutex);
  const timespec until = soon();
  EXPECT_EQ(cnd_timedwait(&changed, &mutex, &until), thrd_timedout);
  {
    const Beside other([&] { EXPECT_EQ(mtx_timedlock(&mutex, &until), thrd_timedout); });
  }
  const Beside setter([&] {
    mtx_lock(&mutex);
    is_set = true;
    cnd_signal(&changed);
    mtx_unlock(&mutex);
  });
  while (!is_set) ASSERT_EQ(cnd_wait(&changed, &mutex), thrd_success);
  mtx_unlock(&mutex);
}

}  // namespace
}  // namespace sinew::test
