// Sharing work and the machine: stealing, stuck processors, blocking(), cores and idleness.
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "helpers.hpp"

namespace sinew::test {
namespace {

std::size_t threads_of(const Scheduler& scheduler) {
  return static_cast<std::size_t>(
      std::ranges::count(scheduler.statistics(), true, &ProcessorStatistics::has_thread));
}

cpu_set_t usable_cores() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

/// Ends only once `count` tasks, none of which ever waits, all run at once.
void meet_without_waiting(std::size_t count) {
  std::atomic<std::size_t> arrived{0};
  in_tasks(static_cast<int>(count), [&](int /*i*/) {
    ++arrived;
    spin_until([&] { return arrived == count; });
  });
}

PLAIN_TEST(Processors, AreOneForEachUsableCoreByDefault) {
  const cpu_set_t cores = usable_cores();
  const std::size_t threads = threads_of(Scheduler());
  EXPECT_GE(threads, 1U);
  EXPECT_LE(threads, static_cast<std::size_t>(CPU_COUNT(&cores)));  // a quota may lower it
}

TASK_TEST(Processors, AllTakePartInABurstAfterIdling) {
  for (int round = 0; round < 3; ++round) {
    sleep_for(2ms);
    meet_without_waiting(options.processors);
  }
  std::uint64_t steals = 0;
  for (const ProcessorStatistics& processor : statistics()) {
    EXPECT_GT(processor.switches, 0U);
    steals += processor.steals;
  }
  EXPECT_EQ(steals > 0, options.processors > 1);
}

TASK_TEST(Processors, GivenAloneAreAHardLimit) {
  Crowd running;
  in_tasks(static_cast<int>(options.processors) + 2, [&](int /*i*/) {
    running.enter();
    std::this_thread::sleep_for(30ms);  // long enough to count as stuck
    running.leave();
  });
  EXPECT_LE(running.most(), static_cast<int>(options.processors));
  EXPECT_EQ(statistics().size(), options.processors);
}

PLAIN_TEST(Stuck, AProcessorLosesItsQueueTimersAndEventsToAnother) {
  for (const Options& room : {Options{.processors = 2}, {.processors = 1, .max_processors = 2}}) {
    std::atomic<int> rescued{0};
    run(room, [&] {
      Promise<> wake;
      Scope scope;
      scope.go([&] { wake.get(), ++rescued; });
      scope.go([&] { sleep_for(2ms), ++rescued; });
      yield();
      Timer timer([&] { ++rescued; });
      timer.start(2ms);
      wake.set_value();
      scope.go([&] { ++rescued; });
      spin_until([&] { return rescued == 4; });
    });
    EXPECT_EQ(rescued, 4);
  }
}

PLAIN_TEST(Stuck, AProcessorKeepsItsPinnedTasks) {
  Scheduler scheduler({.processors = 1, .max_processors = 3});
  scheduler.go({.processor = 0}, [] {
    const pid_t thread = gettid();
    const Task<pid_t> pinned = spawn({.processor = 0}, gettid);
    const Task<pid_t> unpinned = spawn(gettid);
    spin_until([&] { return unpinned.done(); });
    EXPECT_EQ(pinned.join(), thread);
  });
  scheduler.join();
}

PLAIN_TEST(Stuck, ThreadsAreAddedUpToTheLimitRetireAndComeBack) {
  Scheduler scheduler({.processors = 1, .max_processors = 4});
  std::atomic<int> started{0};
  std::atomic<bool> released{false};
  for (int i = 0; i < 6; ++i) {
    scheduler.go([&] {
      ++started;
      spin_until([&] { return released.load(); });
    });
  }
  spin_until([&] { return started >= 4; });
  std::this_thread::sleep_for(30ms);  // time to add one too many
  EXPECT_EQ(started, 4);
  released = true;
  scheduler.join();
  spin_until([&] { return threads_of(scheduler) == 1; });
  scheduler.spawn(meet_without_waiting, 4U).join();
  EXPECT_EQ(scheduler.statistics().size(), 4U);
}

PLAIN_TEST(Stuck, ByDefaultThereIsRoomForMoreThreads) {
  Scheduler scheduler;
  const std::size_t wanted = threads_of(scheduler) + 2;
  scheduler.spawn(meet_without_waiting, wanted).join();
  EXPECT_GE(scheduler.statistics().size(), wanted);
}

TASK_TEST(Blocking, PassesOnResultErrorAndErrnoFromAnotherThread) {
  EXPECT_FALSE(blocking(current_processor));
  EXPECT_EQ(*blocking([] { return std::make_unique<int>(7); }), 7);
  EXPECT_EQ(error_of([] { blocking([] { fail_with("helper"); }); }), "helper");
  errno = 0;
  blocking([] { close(-1); });
  EXPECT_EQ(errno, EBADF);
  const PlainThread thread([] { EXPECT_EQ(blocking(gettid), gettid()); });
}

THREAD_TEST(Blocking, RunsAsManyCallsAtOnceAsThereAreHelpers) {
  Crowd calls;
  std::atomic<int> ended{0};
  run({.processors = options.processors, .max_helpers = 3}, [&] {
    in_tasks(40, [&](int /*i*/) {
      blocking([&] {
        calls.enter();
        spin_until([&] { return calls.most() >= 3; });
        std::this_thread::sleep_for(100us);
        calls.leave();
      });
      ++ended;
    });
  });
  EXPECT_EQ(calls.most(), 3);
  EXPECT_EQ(ended, 40);
}

THREAD_TEST(Blocking, IsCancelledWhileQueuedButAwaitedOnceBegun) {
  run({.processors = options.processors, .max_helpers = 1}, [] {
    Promise<> begun;
    Promise<int> result;
    const Task<int> caller = spawn([&] {
      const int value = blocking([&] { return begun.set_value(), result.get(); });
      return throws<Cancelled>(yield) ? value : 0;
    });
    begun.get();
    caller.cancel();
    EXPECT_FALSE(with_timeout(1ms, [] { blocking([] { ADD_FAILURE(); }); }));
    EXPECT_FALSE(caller.done());
    result.set_value(7);
    EXPECT_EQ(caller.join(), 7);
    EXPECT_EQ(blocking([] { return 8; }), 8);
  });
}

THREAD_TEST(Blocking, IsAwaitedByShutdown) {
  Promise<> begun;
  bool ended = false;
  Scheduler scheduler(options);
  scheduler.go([&] { blocking([&] { begun.set_value(), sleep_for(5ms), ended = true; }); });
  begun.get();
  scheduler.stop();
  EXPECT_TRUE(ended);
}

PLAIN_TEST(Cores, AreBoundToProcessorsInTurn) {
  const cpu_set_t usable = usable_cores();
  std::vector<int> cores;
  for (int core = CPU_SETSIZE - 1; core >= 0 && cores.size() < 2; --core) {
    if (CPU_ISSET(static_cast<std::size_t>(core), &usable)) cores.push_back(core);
  }
  Scheduler scheduler({.processors = 3, .cpus = cores});
  for (std::size_t i = 0; i < 3; ++i) {
    const cpu_set_t bound = scheduler.spawn({.processor = i}, usable_cores).join();
    EXPECT_EQ(CPU_COUNT(&bound), 1);
    EXPECT_EQ(scheduler.spawn({.processor = i}, sched_getcpu).join(), cores[i % cores.size()]);
  }
}

PLAIN_TEST(Cores, ThatTheSystemLacksAreRefused) {
  if (sysconf(_SC_NPROCESSORS_CONF) >= CPU_SETSIZE) GTEST_SKIP() << "every core may exist";
  EXPECT_THROW(Scheduler({.processors = 2, .cpus = {sched_getcpu(), CPU_SETSIZE - 1}}),
               std::system_error);
}

PLAIN_TEST(RealTime, PriorityAppliesToEveryProcessor) {
  std::optional<Scheduler> scheduler;
  try {
    scheduler.emplace(Options{.processors = 2, .realtime_priority = 7});
  } catch (const std::system_error& error) {
    EXPECT_TRUE(error.code() == std::errc::operation_not_permitted) << error.what();
    GTEST_SKIP() << error.what();
  }
  const auto policy = [] {
    sched_param parameters{};
    sched_getparam(0, &parameters);
    return std::pair(sched_getscheduler(0) & ~SCHED_RESET_ON_FORK, parameters.sched_priority);
  };
  for (const std::size_t i : {0U, 1U}) {
    EXPECT_EQ(scheduler->spawn({.processor = i}, policy).join(), std::pair(SCHED_FIFO, 7));
  }
}

/// How often the other threads have gone to sleep, and how long they have run.
std::pair<long, Duration> activity_of_other_threads() {
  const auto measure = [](auto whose, clockid_t clock) {
    rusage usage{};
    getrusage(whose, &usage);
    timespec time{};
    clock_gettime(clock, &time);
    return std::pair(usage.ru_nvcsw, time.tv_sec * 1s + time.tv_nsec * 1ns);
  };
  const auto all = measure(RUSAGE_SELF, CLOCK_PROCESS_CPUTIME_ID);
  const auto own = measure(RUSAGE_THREAD, CLOCK_THREAD_CPUTIME_ID);
  return {all.first - own.first, all.second - own.second};
}

// However slowly the threads settle, a quiet spell comes in the end unless one spins or polls.
THREAD_TEST(Idle, ThreadsNeitherSpinNorWake) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer has a thread of its own that polls";
  Channel<int> channel;
  Scheduler scheduler(options);
  scheduler.go([] { sleep_for(1h); });
  scheduler.go([&] { select(on(channel.receiving(), [] {}), on(after(2h), [] {})); });
  scheduler.spawn(meet_without_waiting, options.processors).join();
  bool quiet = false;
  for (int spell = 0; spell < 200 && !quiet; ++spell) {
    const auto before = activity_of_other_threads();
    std::this_thread::sleep_for(120ms);
    const auto after = activity_of_other_threads();
    quiet = after.first == before.first && after.second - before.second < 1ms;
  }
  EXPECT_TRUE(quiet);
}

PLAIN_TEST(Stuck, AnAddedThreadRetiresOnceItsLastTimeoutIsCleared) {
  Scheduler scheduler({.processors = 1, .max_processors = 2});
  Promise<> release;
  std::atomic<bool> waiting{false};
  scheduler
      .spawn([&] {
        go([&] { with_timeout(1h, [&] { waiting = true, release.get(); }); });
        spin_until([&] { return waiting.load(); });
      })
      .join();
  sleep_for(150ms);  // not needed to pass: it has the thread dismissed while the timeout is set
  release.set_value();
  spin_until([&] { return threads_of(scheduler) == 1; });
  EXPECT_EQ(scheduler.statistics().size(), 2U);
}

}  // namespace
}  // namespace sinew::test
