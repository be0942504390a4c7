// Mutexes, condition variables, semaphores, wait groups, promises and slabs.
#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <set>
#include <shared_mutex>

#include "helpers.hpp"

namespace sinew::test {
namespace {

void count_under_a_mutex(Crew crew, int rounds) {
  Mutex mutex;
  int count = 0;
  crew(16, [&](int i) {
    for (int round = 0; round < rounds; ++round) {
      if (i % 3 == 0) {
        wait(mutex.locking());
      } else if (i % 3 == 1 || !mutex.try_lock()) {
        mutex.lock();
      }
      const int before = count;
      if ((i + round) % 4 == 0 && current_processor()) yield();
      count = before + 1;
      mutex.unlock();
    }
  });
  EXPECT_EQ(count, 16 * rounds);
}

TASK_TEST(Mutex, ExcludesAcrossYields) { count_under_a_mutex(in_tasks_and_threads, scaled(2000)); }
SEEDED_TEST(Mutex, ExcludesUnderAnySchedule) { count_under_a_mutex(in_tasks, 5); }

VIRTUAL_TEST(Mutex, IsHandedToAWaiterThatHasBeenOvertaken) {
  Mutex mutex;
  mutex.lock();
  const Task<> waiter = spawn([&] { const std::lock_guard guard(mutex); });
  settle();
  mutex.unlock();
  ASSERT_TRUE(mutex.try_lock());
  settle();
  mutex.unlock();
  EXPECT_FALSE(mutex.try_lock());
  waiter.join();
}

void read_and_write(Crew crew, int rounds) {
  SharedMutex mutex;
  int version = 0;
  crew(12, [&](int i) {
    for (int round = 0; round < rounds; ++round) {
      if ((i + round) % 5 == 0) {
        const std::lock_guard guard(mutex);
        const int before = version++;
        if (current_processor()) yield();
        version = before + 2;
      } else {
        const std::shared_lock guard(mutex);
        const int before = version;
        if (current_processor()) yield();
        ASSERT_TRUE(before % 2 == 0 && version == before);
      }
    }
  });
  EXPECT_EQ(version, 2 * 12 * rounds / 5);
}

// In quadratic time, this would outlast the test's time limit.
VIRTUAL_TEST(Mutex, CanBeHeldInGreatNumbersAndReleasedInAnyOrder) {
  std::vector<Mutex> mutexes(static_cast<std::size_t>(scaled(400'000)));
  for (const std::size_t stride : {1U, 7919U}) {
    for (Mutex& mutex : mutexes) mutex.lock();
    for (std::size_t i = 0, next = 0; i < mutexes.size(); ++i) {
      mutexes[next].unlock();
      next = (next + stride) % mutexes.size();
    }
  }
  EXPECT_TRUE(std::ranges::all_of(
      mutexes, [](Mutex& mutex) { return std::unique_lock(mutex, std::try_to_lock).owns_lock(); }));
}

VIRTUAL_TEST(Mutex, LendsTheHighestPriorityOfAllThatAreStillHeld) {
  constexpr std::size_t kCount = 600;
  std::minstd_rand random(1);
  std::vector<Mutex> mutexes(kCount);
  std::vector<std::pair<Mutex*, int>> loans;
  std::multiset<int> lent{1};
  set_priority(1);
  Scope scope;
  for (Mutex& mutex : mutexes) {
    const auto level = static_cast<int>(random() % 2 == 0 ? random() % 256 : 200);
    mutex.lock();
    scope.go({.priority = level}, [&mutex] { const std::lock_guard guard(mutex); });
    loans.emplace_back(&mutex, level);
    lent.insert(level);
  }
  settle();
  std::ranges::shuffle(loans, random);
  for (const auto& [mutex, level] : loans) {
    EXPECT_EQ(priority(), *lent.rbegin());
    mutex->unlock();
    lent.erase(lent.find(level));
  }
  EXPECT_EQ(priority(), 1);
}

TASK_TEST(SharedMutex, KeepsWritersAlone) { read_and_write(in_tasks_and_threads, 5 * scaled(200)); }
SEEDED_TEST(SharedMutex, KeepsWritersAloneUnderAnySchedule) { read_and_write(in_tasks, 5); }

VIRTUAL_TEST(SharedMutex, AdmitsInOrderWithNeighbouringReadersTogether) {
  const std::string roles = "rrwrrwwr";
  SharedMutex mutex;
  std::vector<std::int64_t> entered(roles.size());
  const TimePoint start = now();
  in_tasks(static_cast<int>(roles.size()), [&](int i) {
    const auto index = static_cast<std::size_t>(i);
    roles[index] == 'r' ? mutex.lock_shared() : mutex.lock();
    entered[index] = (now() - start) / 1s;
    sleep_for(1s);
    roles[index] == 'r' ? mutex.unlock_shared() : mutex.unlock();
  });
  EXPECT_EQ(entered, (std::vector<std::int64_t>{0, 0, 1, 2, 2, 3, 4, 5}));
}

VIRTUAL_TEST(SharedMutex, AdmitsTheReadersBehindAWriterThatGivesUp) {
  SharedMutex mutex;
  const std::shared_lock reading(mutex);
  EXPECT_FALSE(mutex.try_lock());
  const Task<> writer = spawn([&] { wait(mutex.locking()); });
  settle();
  EXPECT_FALSE(spawn([&] { return mutex.try_lock_shared(); }).join());
  const Task<> reader = spawn([&] { const std::shared_lock guard(mutex); });
  settle();
  EXPECT_FALSE(reader.done());
  writer.cancel();
  reader.join();
  writer.join();
}

void take_turns(Crew crew, int rounds) {
  Mutex mutex;
  ConditionVariable changed;
  int turn = 0;
  crew(4, [&](int i) {
    for (int round = 0; round < rounds; ++round) {
      std::unique_lock guard(mutex);
      changed.wait(guard, [&] { return turn % 4 == i; });
      ++turn;
      if (round % 2 == 0) guard.unlock();
      changed.notify_all();
    }
  });
  EXPECT_EQ(turn, 4 * rounds);
}

TASK_TEST(ConditionVariable, LosesNoNotification) {
  take_turns(in_tasks_and_threads, scaled(1000));
}
SEEDED_TEST(ConditionVariable, LosesNoneUnderAnySchedule) { take_turns(in_tasks, 5); }

VIRTUAL_TEST(ConditionVariable, TimesOutHoldingItsMutex) {
  Mutex mutex;
  ConditionVariable changed;
  bool ready = false;
  std::unique_lock guard(mutex);
  changed.notify_all();
  const TimePoint start = now();
  EXPECT_EQ(changed.wait_for(guard, 1s), std::cv_status::timeout);
  EXPECT_FALSE(changed.wait_until(guard, start + 2s, [&] { return ready; }));
  go([&] { ready = true; });
  EXPECT_TRUE(changed.wait_for(guard, 1s, [&] { return ready; }));
  go([&] { changed.notify_one(); });
  EXPECT_EQ(changed.wait_for(guard, 1s), std::cv_status::no_timeout);
  EXPECT_EQ(now() - start, 3s);
  EXPECT_FALSE(spawn([&] { return mutex.try_lock(); }).join());
}

SEEDED_TEST(ConditionVariable, ACancelledWaiterUsesUpNoNotification) {
  Mutex mutex;
  ConditionVariable changed;
  int notified = 0;
  const auto listen = [&] {
    std::unique_lock guard(mutex);
    changed.wait(guard);
    ++notified;
  };
  Scope scope;
  const Task<> first = scope.spawn(listen);
  settle();
  scope.go(listen);
  settle();
  in_tasks(2, [&](int i) { i == 0 ? first.cancel() : changed.notify_one(); });
  settle();
  EXPECT_EQ(notified, 1);
  scope.cancel();
}

TASK_TEST(ConditionVariable, MayBeDestroyedOnceItsWaitersAreNotified) {
  for (int round = 0; round < scaled(300); ++round) {
    Mutex mutex;
    auto changed = std::make_unique<ConditionVariable>();
    int arrived = 0;
    in_tasks(4, [&](int /*i*/) {
      std::unique_lock guard(mutex);
      if (++arrived < 4) return changed->wait(guard, [&] { return arrived == 4; });
      changed->notify_all();
      changed.reset();
    });
    ASSERT_EQ(changed, nullptr);
  }
}

TASK_TEST(Semaphore, AdmitsAsManyAsItHasPermits) {
  Semaphore permits(1);
  permits.release(2);
  Crowd holders;
  in_tasks_and_threads(12, [&](int /*i*/) {
    for (int round = 0; round < scaled(500); ++round) {
      permits.acquire();
      holders.enter();
      do yield();
      while (holders.most() < 3);
      holders.leave();
      permits.release();
    }
  });
  EXPECT_EQ(holders.most(), 3);
  for (const bool left : {true, true, true, false}) EXPECT_EQ(permits.try_acquire(), left);
}

TASK_TEST(WaitGroup, ReleasesEveryWaiterAtZeroAndCanBeUsedAgain) {
  WaitGroup group;
  for (int round = 0; round < scaled(50); ++round) {
    group.wait();
    std::array<int, 8> done{};
    group.add(8);
    in_tasks_and_threads(8, [&](int i) {
      done[static_cast<std::size_t>(i)] = 1;
      group.done();
      group.wait();
      EXPECT_EQ(std::ranges::count(done, 1), 8);
    });
  }
}

TASK_TEST(Promise, GivesEveryWaiterTheSameValue) {
  Promise<std::string> promise;
  EXPECT_FALSE(promise.ready());
  in_tasks_and_threads(8, [&](int i) {
    if (i == 7) promise.set_value(3U, 'x');
    EXPECT_EQ(promise.get(), "xxx");
    EXPECT_EQ(&promise.get(), &promise.get());
  });
  EXPECT_TRUE(promise.ready());
}

PLAIN_TEST(Promise, RethrowsItsErrorOrThatOfMakingItsValue) {
  Promise<> failed;
  failed.set_error(std::make_exception_ptr(std::runtime_error("set")));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(error_of([&] { failed.get(); }), "set");
  Promise<std::string> unmade;
  unmade.set_value(std::string("short"), 99U);
  EXPECT_THROW(unmade.get(), std::out_of_range);
}

TASK_TEST(Promise, IsSetByExactlyOneOfItsRacers) {
  for (int round = 0; round < scaled(300); ++round) {
    Promise<int> promise;
    std::atomic<int> winners{0};
    in_tasks(4, [&](int i) {
      if (throws<UsageError>([&] { promise.set_value(i); })) return;
      ++winners;
      EXPECT_EQ(promise.get(), i);
    });
    ASSERT_EQ(winners, 1);
  }
}

PLAIN_TEST(Slab, FitsItsBlocksInABufferOfAnyAlignment) {
  for (const std::size_t size : {1U, 16U, 17U, 100U}) {
    for (std::size_t offset = 0; offset < alignof(std::max_align_t); ++offset) {
      std::vector<std::byte> memory(offset + Slab::buffer_size(size, 5));
      Slab slab({memory.data() + offset, memory.size() - offset}, size);
      ASSERT_EQ(slab.capacity(), 5U);
      std::set<std::byte*> blocks;
      while (void* const block = slab.try_allocate()) {
        blocks.insert(static_cast<std::byte*>(std::memset(block, 0xff, size)));
      }
      EXPECT_EQ(blocks.size(), 5U);
      EXPECT_EQ(slab.available(), 0U);
      const std::byte* free_from = memory.data() + offset;
      for (std::byte* const block : blocks) {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % alignof(std::max_align_t), 0U);
        EXPECT_TRUE(block >= std::exchange(free_from, block + size));
        slab.deallocate(block);
      }
      EXPECT_TRUE(free_from <= memory.data() + memory.size());
      EXPECT_EQ(slab.available(), 5U);
    }
  }
}

TASK_TEST(Slab, LendsEachBlockToOneHolderAtATime) {
  std::array<std::byte, Slab::buffer_size(sizeof(int), 3)> buffer{};
  Slab slab(buffer, sizeof(int));
  in_tasks_and_threads(8, [&](int i) {
    for (int round = 0; round < scaled(500); ++round) {
      int* const block = new (slab.allocate()) int(i);
      yield();
      EXPECT_EQ(*block, i);
      slab.deallocate(block);
    }
  });
  EXPECT_EQ(slab.available(), 3U);
}

/// Waiters arrive one by one at mixed priorities and some give up; `serve` lets one through.
void expect_service_in_order(const std::function<void()>& await,
                             const std::function<void()>& serve) {
  std::vector<std::pair<int, int>> served;
  std::vector<Task<>> waiters;
  for (int i = 0; i < 30; ++i) {
    waiters.push_back(spawn({.priority = i * i % 7 * 50}, [&, i] {
      const int own = priority();
      await();
      served.emplace_back(-own, i);
    }));
    settle();
    if (i % 3 == 2) waiters[waiters.size() - 2].cancel();
  }
  for (std::size_t i = 1; i <= 20; ++i) {
    settle(), serve(), settle();
    ASSERT_EQ(served.size(), i);
  }
  EXPECT_TRUE(std::ranges::is_sorted(served)) << testing::PrintToString(served);
}

VIRTUAL_TEST(Waiters, AreServedByPriorityAndThenInOrder) {
  Channel<int> channel;
  expect_service_in_order([&] { channel.recv(); }, [&] { channel.send(0); });
  expect_service_in_order([&] { channel.send(0); }, [&] { channel.recv(); });

  Semaphore permits;
  expect_service_in_order([&] { permits.acquire(); }, [&] { permits.release(); });

  std::array<std::byte, Slab::buffer_size(1, 1)> buffer{};
  Slab slab(buffer, 1);
  void* const block = slab.allocate();
  expect_service_in_order([&] { EXPECT_EQ(slab.allocate(), block); },
                          [&] { slab.deallocate(block); });

  Mutex mutex;
  ConditionVariable changed;
  const auto listen = [&] {
    std::unique_lock guard(mutex);
    changed.wait(guard);
  };
  expect_service_in_order(listen, [&] { changed.notify_one(); });
}

template <class Lockable>
std::string order_of_entry() {
  std::string order;
  Lockable mutex;
  Scope scope;
  mutex.lock();
  for (const auto& [name, level] : {std::pair('d', 1), {'b', 2}, {'e', 1}, {'a', 3}, {'c', 2}}) {
    scope.go({.priority = level}, [&, letter = name] {
      const std::lock_guard guard(mutex);
      order += letter;
    });
    settle();
  }
  mutex.unlock();
  scope.join();
  return order;
}

VIRTUAL_TEST(Waiters, EnterAMutexByPriorityAndThenInOrder) {
  EXPECT_EQ(order_of_entry<Mutex>(), "abcde");
  EXPECT_EQ(order_of_entry<SharedMutex>(), "abcde");
}

}  // namespace
}  // namespace sinew::test
