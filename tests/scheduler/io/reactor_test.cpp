// How descriptors get along with the rest of the scheduler.
#include <poll.h>
#include <sys/wait.h>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

long times_woken() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;
}

PLAIN_TEST(Reactor, GivesBackEveryDescriptor) {
  const std::ptrdiff_t before = entries_in("/proc/self/fd");
  run({.processors = 2}, [] {
    const Pipe pipe;
    in_tasks(8, [&](int) { with_timeout(1ms, [&] { some_from(pipe.reader); }); });
    while (with_timeout(1ms, [&] { wait(pipe.reader.readable()); })) {
    }
  });
  EXPECT_EQ(entries_in("/proc/self/fd"), before);
}

TASK_TEST(Reactor, ServesManyConnectionsThatAreReadyTogether) {
  in_tasks(40, [](int i) {
    const auto ends = tcp_pair();
    Scope scope;
    scope.go([&] {
      for (std::string got; !(got = some_from(ends.second)).empty();) ends.second.write(got);
    });
    for (int round = 0; round < 30; ++round) {
      const std::string message = std::to_string(i * 100 + round);
      ends.first.write(message);
      ASSERT_EQ(some_from(ends.first), message);
    }
    ends.first.shutdown_write();
  });
}

VIRTUAL_TEST(Reactor, GivesEachOfManyReadersItsOwnDataEndOrError) {
  std::vector<std::pair<Socket, Socket>> pairs;
  std::vector<Task<std::string>> readers;
  pairs.reserve(12);
  for (std::size_t i = 0; i < 12; ++i) {
    const Socket& near = pairs.emplace_back(tcp_pair()).first;
    readers.push_back(spawn([&] {
      std::string got;
      return code_of([&] { got = all_from(near); }) == ECONNRESET ? "reset" : got;
    }));
  }
  settle();
  for (std::size_t i = 0; i < 12; ++i) {
    if (i % 3 == 0) pairs[i].second.write(std::to_string(i));
    if (i % 3 == 1) pairs[i].first.write("unread"), wait(pairs[i].second.readable());
    pairs[i].second.close();
  }
  for (std::size_t i = 0; i < 12; ++i) {
    EXPECT_EQ(readers[i].join(), i % 3 == 0 ? std::to_string(i) : i % 3 == 1 ? "reset" : "");
  }
}

PLAIN_TEST(Reactor, IsNotStarvedByYieldsOrMessagesOrAPeerThatIsAlwaysReady) {
  const Descriptor zeros = Descriptor::open("/dev/zero", O_RDONLY);
  Channel<int> ball;
  const std::vector<std::function<void()>> hogs{yield, [&] { ball.send(0); },
                                                [&] { some_from(zeros); }};
  for (const auto& hog : hogs) {
    run({.processors = 1}, [&] {
      const Pipe pipe;
      go({.daemon = true}, [&] {
        while (true) ball.recv();
      });
      const Task<std::string> reader = spawn([&] { return some_from(pipe.reader); });
      yield();
      pipe.writer.write("x");
      while (!reader.done()) hog();
      EXPECT_EQ(reader.join(), "x");
    });
  }
}

PLAIN_TEST(Reactor, OfAStuckProcessorIsServedByOthersWhichHandItsDescriptorsBack) {
  Scheduler scheduler({.processors = 1, .max_processors = 2});
  const Pipe pipe;
  std::atomic<int> reads{0};
  scheduler.go({.processor = 0}, [&] {
    go([&] {
      while (!some_from(pipe.reader).empty()) ++reads;
    });
    sleep_for(1ms);
    pipe.writer.write("x");
    spin_until([&] { return reads == 1; });
  });
  spin_until([&] { return reads == 1 && !scheduler.statistics().at(1).has_thread; });
  pipe.writer.write("y");
  pipe.writer.close();
  scheduler.join();
  EXPECT_EQ(reads, 2);
}

PLAIN_TEST(Reactor, ADescriptorOutlivesTheSchedulersAndThreadsThatAwaitedIt) {
  const auto ends = tcp_pair();
  const auto exchange = [&] {
    EXPECT_FALSE(with_timeout(1ms, [&] { some_from(ends.first); }));
    const PlainThread writer([&] { sleep_for(1ms), ends.second.write("x"); });
    EXPECT_EQ(some_from(ends.first), "x");
  };
  for (int round = 0; round < 3; ++round) {
    run({.processors = 2}, exchange);
    std::thread(exchange).join();
  }
}

PLAIN_TEST(Reactor, AWaiterDoesNotRelyOnAnotherSchedulersReactor) {
  const Pipe pipe;
  Scheduler first({.processors = 1});
  Scheduler second({.processors = 1});
  first.go([&] { some_from(pipe.reader); });
  first.spawn(yield).join();
  const Task<std::string> reader = second.spawn([&] { return some_from(pipe.reader); });
  second.spawn(yield).join();
  first.stop();
  pipe.writer.write("x");
  EXPECT_EQ(reader.join(), "x");
}

PLAIN_TEST(Reactor, MakesAHostedSchedulersDescriptorReadable) {
  HostedScheduler scheduler;
  const auto has_work = [&] {
    pollfd entry{.fd = scheduler.descriptor(), .events = POLLIN, .revents = 0};
    return poll(&entry, 1, 0) == 1;
  };
  const Pipe pipe;
  const Task<std::string> reader = scheduler.spawn([&] { return some_from(pipe.reader); });
  while (has_work()) scheduler.run_ready();
  EXPECT_FALSE(reader.done());
  pipe.writer.write("x");
  EXPECT_TRUE(has_work());
  while (has_work()) scheduler.run_ready();
  EXPECT_TRUE(reader.done());
}

VIRTUAL_TEST(Reactor, IsLookedAtBeforeVirtualTimeJumps) {
  const Pipe pipe;
  go([&] { sleep_for(1s), pipe.writer.write("x"); });
  EXPECT_EQ(with_timeout(2s, [&] { return some_from(pipe.reader); }), "x");
  EXPECT_EQ(now().time_since_epoch(), 1s);
}

TASK_TEST(Reactor, NeverEndsASleepEarly) {
  const Pipe pipe;
  in_tasks_and_threads(8, [&](int i) {
    for (int round = 0; round < 20; ++round) {
      const TimePoint deadline = now() + 37us * (i + round);
      EXPECT_FALSE(with_deadline(deadline, [&] { some_from(pipe.reader); }));
      EXPECT_GE(now(), deadline);
    }
  });
}

TASK_TEST(Reactor, KeepsADeadlineWhateverTheLastWaitLeftItsTimerSetFor) {
  const Pipe pipe;
  for (const Duration abandoned : {Duration(1h), Duration(5ms)}) {
    const PlainThread writer([&] { sleep_for(1ms), pipe.writer.write("x"); });
    if (!with_timeout(abandoned, [&] { some_from(pipe.reader); })) some_from(pipe.reader);
    const TimePoint deadline = now() + 10ms;
    EXPECT_FALSE(with_deadline(deadline, [&] { some_from(pipe.reader); }));
    EXPECT_GE(now(), deadline);
  }
}

// Quick requests bring the connections together on one processor, and then one request blocks it.
PLAIN_TEST(Reactor, AnswersEveryConnectionBesideABlockedOneAfterASpellOfQuickRequests) {
  Scheduler scheduler({.processors = 2, .max_processors = 2});
  std::array<std::pair<Socket, Socket>, 8> connections;
  std::atomic<bool> is_blocked{false};
  for (auto& ends : connections) {
    ends = tcp_pair();
    scheduler.go([&] {
      for (std::string got; !(got = some_from(ends.second)).empty();) {
        if (got == "block") is_blocked = true, spin_until([&] { return !is_blocked; });
        ends.second.write(got);
      }
    });
  }
  const auto exchange = [](const auto& clients, const std::string& message) {
    for (const auto& ends : clients) ends.first.write(message);
    for (const auto& ends : clients) ASSERT_EQ(some_from(ends.first), message);
  };
  for (int spell = 0; spell < 5; ++spell) {
    for (int round = 0; round < 200; ++round) exchange(connections, std::to_string(round));
    connections[0].first.write("block");
    spin_until([&] { return is_blocked.load(); });
    exchange(std::span(connections).subspan(1), "meanwhile");
    is_blocked = false;
    EXPECT_EQ(some_from(connections[0].first), "block");
  }
  for (const auto& ends : connections) ends.first.close();
  scheduler.join();
}

PLAIN_TEST(Reactor, CostsNothingWhileIdle) {
  Scheduler scheduler({.processors = 2});
  const auto ends = tcp_pair();
  for (int i = 0; i < 10; ++i) scheduler.go([&] { some_from(ends.first); });
  // A slow machine may take a while to get there, but one that polled never would.
  spin_until([] {
    const long before = times_woken();
    const std::clock_t start = std::clock();
    std::this_thread::sleep_for(50ms);
    return times_woken() - before <= 3 && std::clock() - start < CLOCKS_PER_SEC / 200;
  });
  ends.second.close();
  scheduler.join();
  EXPECT_GE(scheduler.statistics()[0].switches + scheduler.statistics()[1].switches, 20U);
}

PLAIN_TEST(Reactor, IsUndisturbedByAChildOfForkThatUsesTheSameDescriptors) {
  if (kTsan) GTEST_SKIP() << "TSan does not follow the child of a threaded process";
  const Pipe to_task;
  const Pipe to_thread;
  Scheduler scheduler({.processors = 1});
  const Task<std::string> reader = scheduler.spawn([&] { return some_from(to_task.reader); });
  scheduler.spawn(yield).join();
  EXPECT_FALSE(with_timeout(1ms, [&] { some_from(to_thread.reader); }));

  const pid_t child = fork();
  if (child == 0) {
    to_task.reader.close();
    const bool read = with_timeout(1ms, [&] { some_from(to_thread.reader); });
    to_thread.reader.close();
    _exit(read ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  to_task.writer.write("x");
  EXPECT_EQ(reader.join(), "x");
  scheduler.go([&] { sleep_for(1ms), to_thread.writer.write("y"); });
  EXPECT_EQ(some_from(to_thread.reader), "y");
}

PLAIN_TEST(Reactor, OfAHostedSchedulerIsAnotherInTheChildOfAFork) {
  if (kTsan) GTEST_SKIP() << "TSan does not follow the child of a threaded process";
  HostedScheduler scheduler;
  const Pipe pipe;
  const Task<short> waiter = scheduler.spawn([&] { return wait(pipe.reader.readable()); });
  scheduler.run_ready();
  pipe.writer.write("x");
  const pid_t child = fork();
  if (child == 0) {
    scheduler.join();
    _exit(waiter.join());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), POLLIN);
  scheduler.run_ready();
  EXPECT_TRUE(waiter.done());
}

PLAIN_TEST(Fork, LeavesAHostedSchedulerItsBlockingCalls) {
  if (kTsan) GTEST_SKIP() << "TSan does not follow the child of a threaded process";
  HostedScheduler scheduler;
  const auto call = [&] {
    const Task<int> task = scheduler.spawn([] { return blocking([] { return 7; }); });
    scheduler.join();
    return task.join();
  };
  EXPECT_EQ(call(), 7);
  const pid_t child = fork();
  if (child == 0) _exit(call());
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 7);
}

PLAIN_TEST(Reactor, WaitsByTheClockWhenThereIsNoDescriptorToMakeOneOf) {
  if (kAsan) GTEST_SKIP() << "UBSan needs a descriptor for its own checks";
  const auto ends = tcp_pair();
  run({.processors = 1}, [&] {
    const DescriptorLimit none(0);
    go([&] { sleep_for(2ms), ends.second.write("x"); });
    EXPECT_EQ(some_from(ends.first), "x");
  });
}

TASK_TEST(Pin, KeepsATaskOnItsThreadOnlyWhileItLasts) {
  in_tasks(16, [](int) {
    for (int round = 0; round < 20; ++round) {
      yield();
      const Pin outer;
      const pid_t thread = gettid();
      {
        const Pin inner;
      }
      blocking(kNothing);
      yield();
      EXPECT_EQ(gettid(), thread);
    }
  });
}

PLAIN_TEST(Pin, HoldsAnAddedProcessorUntilItEnds) {
  Scheduler scheduler({.processors = 1, .max_processors = 2});
  Promise<> released;
  std::atomic<bool> pinned{false};
  scheduler.go({.processor = 0}, [&] {
    go([&] {
      const Pin pin;
      const pid_t thread = gettid();
      pinned = true;
      sleep_for(150ms);  // longer than a surplus processor is kept
      released.get();
      EXPECT_EQ(gettid(), thread);
    });
    spin_until([&] { return pinned.load(); });
  });
  sleep_for(250ms);
  released.set_value();
  scheduler.join();
  spin_until([&] { return !scheduler.statistics().at(1).has_thread; });
}

}  // namespace
}  // namespace sinew::test
