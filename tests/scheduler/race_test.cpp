// Stress: timeouts against wake-ups, wake-ups against sleeping processors, and the Lock's bias.
// Whatever the timing, nothing may be lost or happen twice.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <random>

#include "helpers.hpp"

namespace sinew::test {
namespace {

/// Lengths around those of a wake-up, with some that have already passed.
class Jitter {
 public:
  explicit Jitter(int seed) : random_(static_cast<unsigned>(seed) + 1) {}
  std::size_t below(std::size_t bound) { return random_() % bound; }
  Duration length() { return static_cast<int>(below(12)) * 1us - 2us; }
  /// Now and then long enough for a partner who shares the core to get a turn.
  Duration patience() { return length() * (below(8) == 0 ? 100 : 1); }

  void compute() {
    const auto until = std::chrono::steady_clock::now() + below(60'000) * 1ns;
    while (std::chrono::steady_clock::now() < until) {
    }
  }

 private:
  std::minstd_rand random_;
};

/// Senders and receivers keep trying, in every timed way, until each value has crossed.
void pass_values_with_timeouts(Crew crew, int each) {
  for (const std::size_t capacity : {0U, 2U}) {
    std::array channels{Channel<std::unique_ptr<int>>(capacity), Channel<std::unique_ptr<int>>()};
    std::vector<int> arrivals(static_cast<std::size_t>(4 * each));
    const auto send = [&](Jitter& jitter, std::unique_ptr<int>& value) {
      if (jitter.below(2) == 0) {
        return with_timeout(jitter.patience(), [&] { channels[0].send(std::move(value)); });
      }
      return select(on(channels[0].sending(std::ref(value)), [] { return true; }),
                    on(channels[1].sending(std::ref(value)), [] { return true; }),
                    on(after(jitter.patience()), [] { return false; }));
    };
    const auto record = [&](std::optional<std::unique_ptr<int>> value) {
      if (value) ++arrivals.at(static_cast<std::size_t>(**value));
    };
    const auto receive = [&] {
      select(on(channels[0].receiving(), record), on(channels[1].receiving(), record));
    };
    crew(8, [&](int i) {
      Jitter jitter(i);
      for (int n = 0; n < each; ++n) {
        auto value = std::make_unique<int>(i % 4 * each + n);
        while (!(i < 4 ? send(jitter, value) : with_timeout(jitter.patience(), receive))) {
          ASSERT_NE(value, nullptr);
          if (current_processor()) yield();
        }
        if (jitter.below(8) == 0) sleep_for(jitter.length());
      }
    });
    EXPECT_EQ(std::ranges::count(arrivals, 1), 4 * each);
  }
}

TASK_TEST(Race, TimeoutsLoseAndRepeatNoValue) {
  pass_values_with_timeouts(in_tasks_and_threads, scaled(1000));
}
SEEDED_TEST(Race, TimeoutsLoseNoValueUnderAnySchedule) { pass_values_with_timeouts(in_tasks, 6); }

/// Everyone gives up often; each thing must still have one holder at a time, and be free at the
/// end.
void hold_with_timeouts(Crew crew, int rounds) {
  Mutex mutex;
  SharedMutex shared;
  Semaphore permit(1);
  std::array<std::byte, Slab::buffer_size(1, 1)> buffer{};
  Slab slab(buffer, 1);
  std::array<Crowd, 4> holders;
  crew(8, [&](int i) {
    Jitter jitter(i);
    const auto hold = [&](std::size_t which) {
      const Shield shield;
      holders[which].enter();
      sleep_for(jitter.length());
      holders[which].leave();
    };
    const auto take_any = [&] {
      select(on(mutex.locking(), [&] { hold(0), mutex.unlock(); }),
             on(shared.locking(), [&] { hold(1), shared.unlock(); }),
             on(permit.acquiring(), [&] { hold(2), permit.release(); }),
             on(slab.allocating(), [&](void* block) { hold(3), slab.deallocate(block); }));
    };
    for (int round = 0; round < rounds; ++round) {
      with_timeout(jitter.length(), take_any);
      if (jitter.below(8) == 0) mutex.lock(), hold(0), mutex.unlock();
    }
  });
  for (const Crowd& crowd : holders) EXPECT_LE(crowd.most(), 1);
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock));
  EXPECT_TRUE(std::unique_lock(shared, std::try_to_lock));
  EXPECT_TRUE(permit.try_acquire());
  EXPECT_FALSE(permit.try_acquire());
  EXPECT_EQ(slab.available(), 1U);
}

TASK_TEST(Race, TimeoutsLeakNoLockPermitOrBlock) {
  hold_with_timeouts(in_tasks_and_threads, scaled(2000));
}
SEEDED_TEST(Race, TimeoutsLeakNothingUnderAnySchedule) { hold_with_timeouts(in_tasks, 10); }

TASK_TEST(Race, AnOldTimeoutOrWakeUpNeverEndsTheNextWait) {
  in_tasks_and_threads(4, [](int i) {
    Jitter jitter(i);
    for (int round = 0; round < scaled(300); ++round) {
      const TimePoint deadline = now() + 20us;
      Semaphore first;
      Promise<> second;
      bool second_is_set = false;
      const auto wake_twice = [&, offset = jitter.length() - 4us] {
        sleep_until(deadline + offset);
        first.release();
        sleep_until(deadline + 20us);
        second_is_set = true;
        second.set_value();
      };
      std::optional<PlainThread> thread;
      Scope scope;
      current_processor() ? scope.go(wake_twice) : static_cast<void>(thread.emplace(wake_twice));
      const bool acquired = with_deadline(deadline, [&] { first.acquire(); });
      second.get();
      ASSERT_TRUE(second_is_set);
      ASSERT_NE(first.try_acquire(), acquired);
    }
  });
}

TASK_TEST(Race, WhatWasAwaitedMayBeDestroyedAsTheWaitReturns) {
  Channel<std::function<void()>> jobs;
  in_tasks_and_threads(4, [&](int i) {
    if (i >= 2) {
      for (const std::function<void()>& job : jobs) job();
    }
    if (i != 0) return;
    for (int round = 0; round < scaled(2000); ++round) {
      const auto group = std::make_unique<WaitGroup>(1);
      jobs.send([target = group.get()] { target->done(); });
      group->wait();
      const auto promise = std::make_unique<Promise<int>>();
      jobs.send([target = promise.get(), round] { target->set_value(round); });
      EXPECT_EQ(promise->get(), round);
    }
    jobs.close();
  });
}

/// Only this thread can wake the processors: the monitor leaves idle ones alone.
void wake_processors_as_they_fall_asleep(Scheduler& scheduler) {
  Jitter jitter(0);
  Channel<int> requests(1);
  Channel<int> replies(1);
  scheduler.go([&] {
    for (const int request : requests) replies.send(request);
  });
  for (int round = 0; round < scaled(2000); ++round) {
    jitter.compute();
    ASSERT_EQ(scheduler.spawn([round] { return round; }).join(), round);
    jitter.compute();
    requests.send(round);
    ASSERT_EQ(replies.recv(), round);
  }
  scheduler.stop();
}

THREAD_TEST(Race, AProcessorThatIsGoingToSleepMissesNoTask) {
  Scheduler scheduler(options);
  wake_processors_as_they_fall_asleep(scheduler);
}

PLAIN_TEST(Race, AProcessorThatIsGoingToSleepInItsReactorMissesNoTask) {
  const Pipe silent;
  Scheduler scheduler({.processors = 2});
  for (const std::size_t i : {0U, 1U}) {
    scheduler.go({.processor = i}, [&] { wait(silent.reader.readable()); });
  }
  wake_processors_as_they_fall_asleep(scheduler);
}

THREAD_TEST(Race, AsManyTasksAsThereAreProcessorsAllRunAtOnce) {
  Scheduler scheduler(options);
  Jitter jitter(0);
  for (int round = 0; round < scaled(50); ++round) {
    std::atomic<std::size_t> arrived{0};
    for (std::size_t i = 0; i < options.processors; ++i) {
      scheduler.go([&] { ++arrived, spin_until([&] { return arrived == options.processors; }); });
    }
    scheduler.join();
    ASSERT_EQ(arrived, options.processors);
    jitter.compute();
  }
}

// The patient waiter would wait for ever if one that had timed out used up its notification.
TASK_TEST(Race, TimeoutsLoseNoNotification) {
  Mutex mutex;
  ConditionVariable offered;
  int offers = 0;
  Semaphore taken;
  const auto take_offers = [&](int i) {
    Jitter jitter(i);
    for (std::unique_lock guard(mutex);;) {
      if (i == 0) {
        offered.wait(guard, [&] { return offers > 0; });
      } else if (offered.wait_for(guard, jitter.patience()) == std::cv_status::timeout) {
        guard.unlock(), yield(), guard.lock();
        continue;
      }
      if (offers > 0) --offers, taken.release();
    }
  };
  Scope scope;
  for (int i = 0; i < 4; ++i) scope.go(take_offers, i);
  {
    const PlainThread notifier([&] {
      for (int round = 0; round < scaled(300); ++round) {
        mutex.lock(), ++offers, mutex.unlock();
        offered.notify_one();
        taken.acquire();
      }
    });
  }
  scope.cancel();
  scope.join();
  EXPECT_EQ(offers, 0);
}

THREAD_TEST(Race, ShortLivedThreadsEachGetTheirTaskRunAndLeaveNothing) {
  Scheduler scheduler(options);
  std::atomic<int> ran{0};
  constexpr int kRounds = scaled(500);
  std::size_t heap_when_warm = 0;
  for (int round = 0; round < kRounds; ++round) {
    if (round == kRounds / 5) heap_when_warm = mallinfo2().uordblks;
    std::array<std::jthread, 4> threads;
    WaitGroup group(std::ssize(threads));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { scheduler.go([&] { ++ran, group.done(); }); });
    }
    group.wait();
  }
  EXPECT_EQ(ran, 4 * kRounds);
  // Allows for the allocator's own growth, but not for 64 bytes kept for each thread.
  EXPECT_LT(mallinfo2().uordblks, heap_when_warm + 100'000);
}

/// Two counts that differ only while the lock is held.
struct Guarded {
  Guarded() = default;
  explicit Guarded(const detail::Bias& bias) : lock(bias) {}

  void count() {
    const Locked locked(lock);
    const long before = first;
    first = before + 1;
    torn = torn || second != before;
    second = before + 1;
  }

  Lock lock;
  volatile long first = 0;
  volatile long second = 0;
  bool torn = false;
};

// A task that keeps to one lock for a long burst wins its bias, and intruders come at all distances
// in time, so that the bias is revoked from owners that are inside, outside, idle and descheduled.
TASK_TEST(Lock, ExcludesWhileItsBiasIsWonAndRevoked) {
  std::array<Guarded, 3> guarded;
  std::atomic<long> expected{0};
  in_tasks_and_threads(8, [&](int i) {
    Jitter jitter(i);
    for (int round = 0; round < scaled(800); ++round) {
      Guarded& chosen = guarded[jitter.below(guarded.size())];
      const long burst = i % 2 == 0 ? 1L << jitter.below(kTsan ? 13 : 16) : 1;
      for (long n = 0; n < burst; ++n) chosen.count();
      expected += burst;
      jitter.below(4) == 0 ? yield() : sleep_for(jitter.below(100) * 1us);
    }
  });
  long total = 0;
  for (const Guarded& each : guarded) {
    EXPECT_FALSE(each.torn);
    total += each.first;
  }
  EXPECT_EQ(total, expected);
}

// A processor stops offering its bias once it has been revoked, so each round has a new scheduler.
THREAD_TEST(Lock, ExcludesAnIntruderFromABusyOwner) {
  Jitter jitter(0);
  for (int round = 0; round < scaled(100); ++round) {
    Scheduler scheduler(options);
    Promise<Guarded*> shared;
    std::atomic<int> intruders{2};
    const auto intrude = [&] {
      for (int n = 0; n < 50; ++n) shared.get()->count();
      --intruders;
    };
    const Task<bool> owner = scheduler.spawn([&] {
      Guarded guarded(*detail::this_thread().bias);
      shared.set_value(&guarded);
      long own = 0;
      for (; intruders > 0; ++own) {
        guarded.count();
        if (own % 4096 == 4095) yield(), std::this_thread::yield();
      }
      return !guarded.torn && guarded.first == own + 100;
    });
    scheduler.go(intrude);
    shared.get();
    jitter.compute();
    intrude();
    ASSERT_TRUE(owner.join());
  }
}

THREAD_TEST(Lock, OutlivesTheProcessorThatItIsBiasedTo) {
  Guarded guarded;
  constexpr int kBurst = 20'000;
  for (int round = 1; round <= 6; ++round) {
    run(options, [&] {
      for (int n = 0; n < kBurst; ++n) guarded.count();
    });
    if (round % 2 == 0) guarded.count();
    ASSERT_EQ(long{guarded.first}, round * kBurst + round / 2);
  }
}

}  // namespace
}  // namespace sinew::test
