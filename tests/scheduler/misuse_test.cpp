// Mistakes get an error that names them, in every build, and leave things usable.
#include <array>
#include <limits>
#include <shared_mutex>

#include "helpers.hpp"

namespace sinew::test {
namespace {

struct Mistake {
  const char* message;  // or a part of it
  std::function<void()> make;
};

void expect_errors(std::initializer_list<Mistake> mistakes) {
  for (const Mistake& mistake : mistakes) {
    EXPECT_CONTAINS(error_of<UsageError>(mistake.make), mistake.message)
        << "mistake " << &mistake - mistakes.begin();
  }
}

VIRTUAL_TEST(Misuse, OfLocks) {
  Mutex mutex;
  SharedMutex shared;
  ConditionVariable changed;
  std::unique_lock unheld(mutex, std::defer_lock);
  expect_errors({
      {"Mutex", [&] { mutex.unlock(); }},
      {"SharedMutex", [&] { shared.unlock(); }},
      {"SharedMutex", [&] { shared.unlock_shared(); }},
      {"ConditionVariable", [&] { changed.wait(unheld); }},
  });
  {
    const std::shared_lock reading(shared);
    expect_errors({{"SharedMutex", [&] { shared.unlock(); }}});
  }
  const std::scoped_lock both(mutex, shared);
  expect_errors({
      {"Mutex", [&] { mutex.lock(); }},
      {"Mutex", [&] { wait(mutex.locking()); }},
      {"Mutex", [&] { spawn(&Mutex::unlock, &mutex).join(); }},
      {"SharedMutex", [&] { shared.lock(); }},
      {"SharedMutex", [&] { shared.lock_shared(); }},
      {"SharedMutex", [&] { shared.unlock_shared(); }},
      {"SharedMutex", [&] { spawn(&SharedMutex::unlock, &shared).join(); }},
  });
}

VIRTUAL_TEST(Misuse, OfCountsAndPromises) {
  constexpr auto kMost = std::numeric_limits<std::ptrdiff_t>::max();
  WaitGroup group(1);
  Semaphore semaphore(1);
  Promise<int> promise;
  promise.set_value(1);
  expect_errors({
      {"below zero", [&] { group.add(-2); }},
      {"overflow", [&] { group.add(kMost); }},
      {"below zero", [&] { group.done(), group.wait(), group.done(); }},
      {"Semaphore", [] { const Semaphore negative(-1); }},
      {"Semaphore", [&] { semaphore.release(-1); }},
      {"Semaphore", [&] { semaphore.release(kMost); }},
      {"only once", [&] { promise.set_value(2); }},
      {"only once", [&] { promise.set_error(std::make_exception_ptr(2)); }},
      {"null", [] { Promise<>().set_error(nullptr); }},
      {"period", [] { const Ticker ticker(0s); }},
      {"period", [] { const Ticker ticker(-1s); }},
  });
  EXPECT_EQ(promise.get(), 1);
  for (const bool left : {true, false}) EXPECT_EQ(semaphore.try_acquire(), left);
}

PLAIN_TEST(Misuse, OfAChannelsCapacity) {
  expect_errors({
      {"capacity", [] { const Channel<char> negative(static_cast<std::size_t>(-2)); }},
      {"capacity", [] { const Channel<int> overflowing(SIZE_MAX / sizeof(int)); }},
  });
}

PLAIN_TEST(Misuse, OfASlab) {
  std::array<std::byte, Slab::buffer_size(32, 2)> buffer{};
  Slab slab(buffer, 32);
  auto* const block = static_cast<std::byte*>(slab.allocate());
  expect_errors({
      {"Slab", [&] { const Slab empty({}, 32); }},
      {"Slab", [&] { const Slab small(buffer, 1000); }},
      {"Slab", [&] { const Slab of_nothing(buffer, 0); }},
      {"Slab", [&] { const Slab overflowing(buffer, SIZE_MAX); }},
      {"Slab", [&] { slab.deallocate(nullptr); }},
      {"Slab", [&] { slab.deallocate(&slab); }},
      {"Slab", [&] { slab.deallocate(block + 16); }},
  });
  slab.deallocate(block);
  expect_errors({{"Slab", [&] { slab.deallocate(block); }}});
  EXPECT_EQ(slab.available(), 2U);
}

VIRTUAL_TEST(Misuse, OfTasksAndScopes) {
  Task<> self;
  const auto once = spawn([] { return std::make_unique<int>(); });
  Scope scope({.on_error = [](const std::exception_ptr& /*error*/) {}});
  expect_errors({
      {"no task", [] { Task<>().join(); }},
      {"no task", [] { Task<>().cancel(); }},
      {"no task", [] { static_cast<void>(Task<>().done()); }},
      {"itself", [&] { (self = spawn([&] { self.join(); })).join(); }},
      {"moved out", [&] { once.join(), once.join(); }},
      {"child of", [&] { scope.spawn([&] { scope.join(); }).join(); }},
      {"limit", [] { const Scope none({.limit = 0}); }},
      {"priority", [] { go({.priority = -1}, hang); }},
      {"priority", [] { spawn({.priority = 256}, hang); }},
      {"priority", [] { set_priority(256); }},
      {"priority", [] { const Event event(hang, -1); }},
      {"priority", [] { Event(hang).set_priority(256); }},
      {"processor", [] { go({.processor = 1}, hang); }},
      {"CancelOnSignal", [] { const CancelOnSignal in_a_task; }},
      {"too small", [] { go({.stack_size = 100}, hang); }},
      {"too large", [] { spawn({.stack_size = SIZE_MAX}, hang); }},
  });
  EXPECT_EQ(priority(), kDefaultPriority);
}

PLAIN_TEST(Misuse, OfSchedulers) {
  const auto start = [](const Options& given) { return [given] { const Scheduler bad(given); }; };
  Scheduler scheduler({.processors = 1});
  HostedScheduler hosted;
  const Task<> reentrant = hosted.spawn([&] { hosted.run_ready(); });
  hosted.join();
  expect_errors({
      {"max_processors", start({.processors = 3, .max_processors = 2})},
      {"at most", start({.processors = SIZE_MAX})},
      {"one processor", start({.processors = 2, .virtual_time = true})},
      {"one processor", start({.processors = 2, .seed = 1})},
      {"cpus", start({.cpus = {-1}})},
      {"realtime_priority", start({.realtime_priority = -1})},
      {"realtime_priority", start({.realtime_priority = 99})},
      {"max_helpers", start({.max_helpers = 0})},
      {"own", [&] { scheduler.spawn(&Scheduler::join, &scheduler).join(); }},
      {"run_ready", [&] { reentrant.join(); }},
      {"CancelOnSignal", [] { const std::array<CancelOnSignal, 2> two; }},
      {"too small", start({.stack_size = 100})},
      {"too small", [] { const HostedScheduler bad({.stack_size = 100}); }},
  });
}

}  // namespace
}  // namespace sinew::test
