// Condition variables, semaphores, barriers, futex calls and joins.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <barrier>
#include <condition_variable>
#include <csignal>
#include <future>
#include <latch>

#include "scheduler/compat/hook/threads/crowd.hpp"

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

TASK_TEST(HookedCondition, AQueueBetweenTasksAndThreadsLosesNothing) {
  constexpr int kEach = scaled(1000);
  std::mutex mutex;
  std::condition_variable not_empty;
  std::condition_variable not_full;
  int size = 0;
  int taken = 0;
  const auto produce = [&] {
    for (int round = 0; round < kEach; ++round) {
      std::unique_lock lock(mutex);
      not_full.wait(lock, [&] { return size < 2; });
      ++size;
      not_empty.notify_one();
    }
  };
  const auto consume = [&] {
    for (int round = 0; round < kEach; ++round) {
      std::unique_lock lock(mutex);
      while (size == 0)
        round % 2 == 0 ? not_empty.wait(lock) : void(not_empty.wait_for(lock, 20us));
      --size, ++taken;
      lock.unlock();
      not_full.notify_one();
    }
  };
  {
    const std::jthread producer(produce);
    const std::jthread consumer(consume);
    const Crowd producers(3, produce);
    const Crowd consumers(3, consume);
  }
  EXPECT_EQ(taken, 4 * kEach);
}

LIBC_TEST(HookedCondition, ATimedWaitGoesByItsOwnClock) {
  for (const clockid_t clock : {CLOCK_REALTIME, CLOCK_MONOTONIC}) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_t condition;
    pthread_cond_init(&condition, &attributes);
    std::mutex mutex;
    const std::lock_guard guard(mutex);
    timespec until = soon(clock);
    EXPECT_EQ(pthread_cond_timedwait(&condition, mutex.native_handle(), &until), ETIMEDOUT);
    EXPECT_TRUE(has_passed(until, clock));
    until.tv_nsec = std::nano::den;
    EXPECT_EQ(pthread_cond_timedwait(&condition, mutex.native_handle(), &until), EINVAL);
    EXPECT_EQ(pthread_cond_destroy(&condition), 0);
  }
}

PLAIN_TEST(HookedCondition, PthreadCancelEndsAThreadsWaitWithTheMutexHeld) {
  if (kTsan || kAsan) GTEST_SKIP() << "sanitizers lose track of a thread that is cancelled";
  std::mutex mutex;
  std::latch is_locked(1);
  bool was_held = false;
  std::thread thread([&] {
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    const std::lock_guard guard(mutex);
    const auto check = [&](std::mutex* held) { was_held = !held->try_lock(); };
    const std::unique_ptr<std::mutex, decltype(check)> checker(&mutex, check);
    is_locked.count_down();
    while (true) pthread_cond_wait(&never, mutex.native_handle());
  });
  is_locked.wait();
  pthread_cancel(thread.native_handle());
  thread.join();
  EXPECT_TRUE(was_held);
}

ALONE_TEST(HookedFutex, ManyTasksWaitForFuturesLatchesAndAtomics) {
  constexpr int kTasks = scaled(300);
  std::promise<int> promise;
  const std::shared_future<int> future = promise.get_future();
  std::latch have_future(kTasks);
  std::atomic<int> flag = 0;
  std::barrier barrier(kTasks);
  std::atomic<int> sum = 0;
  {
    const Crowd crowd(kTasks, [&] {
      sum += future.get();
      have_future.count_down();
      flag.wait(0);
      barrier.arrive_and_wait();
    });
    EXPECT_EQ(future.wait_for(1ms), std::future_status::timeout);
    promise.set_value(2);
    have_future.wait();
    flag = 1;
    flag.notify_all();
  }
  EXPECT_EQ(sum, 2 * kTasks);
}

LIBC_TEST(HookedFutex, ItGivesTheKernelsErrors) {
  int word = 1;
  const std::array<long, 2> brief{0, 1000};
  const std::array<long, 2> invalid{0, -1};
  EXPECT_EQ(error_of(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr, nullptr)), EAGAIN);
  EXPECT_EQ(error_of(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &brief, nullptr)), ETIMEDOUT);
  EXPECT_EQ(error_of(syscall(SYS_futex, &word, FUTEX_WAIT, 1, &invalid, nullptr)), EINVAL);
  EXPECT_EQ(syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr), 0);
}

ALONE_TEST(HookedFutex, AnotherProcessCanEndAWait) {
  struct Shared {
    std::atomic<int> word;
    sem_t semaphore;
  };
  auto* const shared = static_cast<Shared*>(
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  sem_init(&shared->semaphore, 1, 0);
  const pid_t child = fork();
  if (child == 0) {
    usleep(5000);
    shared->word = 1;
    syscall(SYS_futex, &shared->word, FUTEX_WAKE, 1, nullptr, nullptr);
    usleep(5000);
    _exit(sem_post(&shared->semaphore));
  }
  while (shared->word == 0 && !kEmulated) {  // qemu's pagemap is that of the emulator
    syscall(SYS_futex, &shared->word, FUTEX_WAIT, 0, nullptr, nullptr);
  }
  EXPECT_EQ(sem_wait(&shared->semaphore), 0);
  waitpid(child, nullptr, 0);
  munmap(shared, sizeof *shared);
}

TASK_TEST(HookedSemaphore, EachPostEndsOneWait) {
  constexpr int kEach = scaled(500);
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  const auto take = [&] {
    for (int round = 0; round < kEach; ++round) ASSERT_EQ(sem_wait(&semaphore), 0);
  };
  {
    const std::jthread thread(take);
    const Crowd tasks(5, take);
    for (int round = 0; round < 6 * kEach; ++round, yield()) sem_post(&semaphore);
  }
  const timespec until = soon();
  EXPECT_EQ(error_of(sem_timedwait(&semaphore, &until)), ETIMEDOUT);
}

sem_t posted_by_handler;

ALONE_TEST(HookedSemaphore, ASignalHandlerCanPost) {
  sem_init(&posted_by_handler, 0, 0);
  std::signal(SIGUSR1, [](int /*signal*/) { sem_post(&posted_by_handler); });
  const Task<int> waiter = spawn([] { return sem_wait(&posted_by_handler); });
  yield();
  raise(SIGUSR1);
  EXPECT_EQ(waiter.join(), 0);
  std::signal(SIGUSR1, SIG_DFL);
}

pthread_cond_t signalled_by_handler = PTHREAD_COND_INITIALIZER;

PLAIN_TEST(HookedCondition, AHandlerThatInterruptsAnIdleProcessorCanSignal) {
  if (kTsan) GTEST_SKIP() << "TSan reports the call, and delays signals";
  std::signal(SIGUSR1, [](int /*signal*/) { pthread_cond_signal(&signalled_by_handler); });
  Scheduler scheduler({.processors = 1});
  const Task<int> waiter = scheduler.spawn([] {
    std::mutex mutex;
    const std::lock_guard guard(mutex);
    return pthread_cond_wait(&signalled_by_handler, mutex.native_handle());
  });
  const pthread_t processor = scheduler.spawn({.pinned = true}, pthread_self).join();
  while (!with_timeout(5ms, [&] { wait(waiter.ending()); })) pthread_kill(processor, SIGUSR1);
  EXPECT_EQ(waiter.join(), 0);
  scheduler.stop();
  std::signal(SIGUSR1, SIG_DFL);
}

LIBC_TEST(HookedBarrier, NobodyPassesEarlyAndOneOfEachRoundIsSerial) {
  constexpr int kMembers = 6;
  constexpr int kRounds = 20;
  pthread_barrier_t barrier;
  EXPECT_EQ(pthread_barrier_init(&barrier, nullptr, 0), EINVAL);
  ASSERT_EQ(pthread_barrier_init(&barrier, nullptr, kMembers), 0);
  std::atomic<int> arrivals = 0;
  std::atomic<int> serial = 0;
  const auto take_part = [&] {
    for (int round = 1; round <= kRounds; ++round) {
      ++arrivals;
      serial += pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD ? 1 : 0;
      EXPECT_GE(arrivals, round * kMembers);
    }
  };
  {
    const std::jthread thread(take_part);
    const Crowd crowd(kMembers - 1, take_part);
  }
  EXPECT_EQ(serial, kRounds);
  EXPECT_EQ(pthread_barrier_destroy(&barrier), 0);
}

ALONE_TEST(HookedJoin, TheThreadMayNeedAnotherTask) {
  std::latch may_end(1);
  pthread_t thread{};
  const auto await_latch = [](void* latch) {
    static_cast<std::latch*>(latch)->wait();
    return latch;
  };
  ASSERT_EQ(pthread_create(&thread, nullptr, await_latch, &may_end), 0);
  const timespec until = soon();
  void* result = nullptr;
  EXPECT_EQ(pthread_timedjoin_np(thread, &result, &until), ETIMEDOUT);
  const Beside other([&] { may_end.count_down(); });
  EXPECT_EQ(pthread_join(thread, &result), 0);
  EXPECT_EQ(result, &may_end);
}

LIBC_TEST(HookedYield, ASpinningLoopLetsOthersRun) {
  std::atomic<bool> is_set = false;
  const Beside setter([&] { is_set = usleep(1000) == 0; });
  while (!is_set) std::this_thread::yield();
  EXPECT_TRUE(is_set);
}

}  // namespace
}  // namespace sinew::test
