#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

TASK_TEST(Descriptor, CarriesMoreThanFitsThroughEachKindOfStream) {
  const std::string text = pattern(1 << 20);
  const auto carry = [&](const Descriptor& from, const Descriptor& to) {
    const Task<std::string> reader = spawn([&] { return all_from(to); });
    EXPECT_EQ(from.write(text), text.size());
    from.close();
    EXPECT_TRUE(reader.join() == text);
  };
  const Pipe pipe;
  carry(pipe.writer, pipe.reader);
  for (const auto make : {Socket::pair, tcp_pair}) {
    const auto [one, other] = make();
    carry(one, other);
  }
}

VIRTUAL_TEST(Descriptor, AReadThatLosesOrTimesOutConsumesNothing) {
  const auto [near, far] = tcp_pair();
  std::array<char, 8> buffer{};
  EXPECT_FALSE(with_timeout(1s, [&] { return near.read(buffer); }));
  far.write("kept");
  wait(near.readable());
  Channel<int> other(1);
  // Both are ready each time, so either may win.
  do {
    other.try_send(0);
  } while (select(on(near.reading(buffer), [] { return false; }),
                  on(other.receiving(), [] { return true; })));
  EXPECT_STREQ(buffer.data(), "kept");
}

TASK_TEST(Descriptor, NoByteIsLostWhileTimeoutsRaceWithReads) {
  const std::string text = pattern(2000);
  std::vector<std::pair<Socket, Socket>> pairs(8);
  std::ranges::generate(pairs, tcp_pair);
  Scope scope;
  scope.go(in_tasks, 8, [&](int i) {
    for (std::size_t at = 0; at < text.size(); at += 10) {
      pairs[static_cast<std::size_t>(i)].first.write(text.substr(at, 10));
      sleep_for(1us * (at % 70));
    }
  });
  in_tasks_and_threads(8, [&](int i) {
    const auto& ends = pairs[static_cast<std::size_t>(i)];
    std::string got;
    for (int round = 0; got.size() < text.size(); ++round) {
      got += with_timeout(1us * (round % 50), [&] { return some_from(ends.second); }).value_or("");
    }
    EXPECT_EQ(got, text);
  });
}

VIRTUAL_TEST(Descriptor, AWriteThatIsCutShortNeverLooksDone) {
  const std::string text = pattern(1 << 20);
  const Pipe timed;
  EXPECT_FALSE(with_timeout(1s, [&] { return timed.writer.write(text), true; }));
  timed.writer.close();
  const std::string arrived = all_from(timed.reader);
  EXPECT_TRUE(!arrived.empty() && text.starts_with(arrived));

  const Pipe cancelled;
  const Task<bool> writer = spawn([&] { return cancelled.writer.write(text), true; });
  settle();
  writer.cancel();
  EXPECT_THROW(writer.join(), TaskCancelled);
}

VIRTUAL_TEST(Descriptor, ACancelledTaskStillWritesWhatNeedsNoWaiting) {
  const Pipe pipe;
  const File file = File::append("/dev/null");
  const DatagramSocket datagrams(Address::loopback());
  run_cancelled([&] {
    for (int i = 0; i < 100; ++i) EXPECT_NO_THROW(pipe.writer.write("x"));
    EXPECT_NO_THROW(file.write_at(0, "x"));
    EXPECT_NO_THROW(datagrams.send_to("bye", datagrams.local_address()));
    EXPECT_THROW(pipe.writer.write(pattern(1 << 20)), Cancelled);
    EXPECT_THROW(for (;;) file.write("x"), Cancelled);
  });
  EXPECT_TRUE(some_from(pipe.reader).starts_with("xxx"));
  EXPECT_EQ(some_from(datagrams), "bye");
}

TASK_TEST(Descriptor, WritesOfSeveralTasksDoNotInterleave) {
  constexpr std::size_t kLength = 200'000;
  const Pipe pipe;
  const Task<std::string> reader = spawn([&] { return all_from(pipe.reader); });
  in_tasks_and_threads(
      8, [&](int i) { pipe.writer.write(std::string(kLength, static_cast<char>('a' + i))); });
  pipe.writer.close();
  std::string got = reader.join();
  EXPECT_EQ(got.size(), 8 * kLength);
  EXPECT_EQ(std::ranges::unique(got).begin() - got.begin(), 8);
}

TASK_TEST(Descriptor, AStreamingWriterDoesNotStarveAnother) {
  const auto ends = Socket::pair();
  Scope scope;
  scope.go([&] {
    for (const std::string block(1 << 20, 'x');;) ends.first.write(block);
  });
  wait(ends.second.readable());
  scope.go([&] { ends.first.write("!"); });
  while (some_from(ends.second).find('!') == std::string::npos) {
  }
  EXPECT_FALSE(try_select(on(scope.joining(), kNothing))) << "the stream had ended";
  scope.cancel();
}

VIRTUAL_TEST(Descriptor, ACancelledWriterPassesItsTurnOn) {
  const Pipe pipe;
  const Task<> first = spawn([&] { pipe.writer.write(pattern(1 << 20)); });
  const Task<> second = spawn([&] { pipe.writer.write("last"), pipe.writer.close(); });
  settle();
  first.cancel();
  first.join();
  const std::string arrived = all_from(pipe.reader);
  EXPECT_TRUE(arrived.size() > 4 && arrived == pattern(arrived.size() - 4) + "last");
  second.join();
}

SEEDED_TEST(Descriptor, OneEventServesAllTheReadersThatItHasBytesFor) {
  const Pipe pipe;
  std::vector<Task<>> readers;
  readers.reserve(6);
  int served = 0;
  for (int i = 0; i < 6; ++i) {
    readers.push_back(spawn([&] {
      std::array<char, 1> byte{};
      served += static_cast<int>(pipe.reader.read(byte));
    }));
  }
  settle();
  pipe.writer.write("1234");
  yield();
  readers[0].cancel();  // perhaps after it was woken to pass the news on
  readers[2].cancel();
  settle();
  EXPECT_EQ(served, 4);
  pipe.writer.close();
  for (const Task<>& reader : readers) reader.join();
}

VIRTUAL_TEST(Descriptor, ServesReadersByPriority) {
  const Pipe pipe;
  std::string order;
  Scope scope;
  for (const int priority : {1, 3, 2}) {
    scope.go({.priority = priority}, [&, priority] {
      some_from(pipe.reader);
      order += std::to_string(priority);
    });
    settle();
  }
  for (int i = 0; i < 3; ++i) pipe.writer.write("x"), settle();
  EXPECT_EQ(order, "321");
}

VIRTUAL_TEST(Descriptor, ClosingWakesItsWaitersAndAReusedNumberInheritsNothing) {
  const auto old = Socket::pair();
  const int number = old.first.number();
  fill(old.first);
  const auto reader = spawn([&] { return error_of([&] { some_from(old.first); }); });
  const auto writer = spawn([&] { return code_of([&] { old.first.write("x"); }); });
  const auto observer = spawn([&] { return wait(readable(number)); });
  settle();
  old.first.close();

  const auto fresh = Socket::pair();
  ASSERT_EQ(fresh.first.number(), number);
  fresh.second.write("new");
  EXPECT_CONTAINS(reader.join(), "cannot read from a closed descriptor");
  EXPECT_EQ(writer.join(), EBADF);
  EXPECT_EQ(observer.join(), POLLNVAL);
  old.first.close();
  EXPECT_EQ(old.first.number(), -1);
  EXPECT_EQ(some_from(fresh.first), "new");
}

TASK_TEST(Descriptor, ACallThatRacesWithCloseNeverReachesTheNumbersNextOwner) {
  in_tasks(4, [](int i) {
    const std::string own(1, static_cast<char>('a' + i));
    for (int round = 0; round < 100; ++round) {
      const auto ends = Socket::pair();
      const Task<int> writer = spawn([&] {
        return code_of([&] {
          while (true) ends.first.write(own);
        });
      });
      std::string got = some_from(ends.second);
      ends.first.close();
      got += all_from(ends.second);
      EXPECT_EQ(got.find_first_not_of(own), std::string::npos);
      EXPECT_EQ(writer.join(), EBADF);
    }
  });
}

TASK_TEST(Descriptor, WritingToOneWhoHasGoneIsAnErrorAndNoSignal) {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  const Pipe pipe;
  pipe.reader.close();
  EXPECT_CONTAINS(error_of([&] { pipe.writer.write("x"); }), "Broken pipe");
  const auto ends = Socket::pair();
  ends.second.close();
  EXPECT_EQ(code_of([&] { ends.first.write("x"); }), EPIPE);
  std::signal(SIGPIPE, before);
}

TASK_TEST(Descriptor, KeepsTheTasksErrno) {
  const auto ends = tcp_pair();
  const Task<> reader = spawn([&] {
    errno = EDOM;
    some_from(ends.first);
    EXPECT_EQ(errno, EDOM);
  });
  yield();
  ends.second.write("x");
  reader.join();
}

TASK_TEST(Descriptor, ReadsFromATerminalAndAnEventfd) {
  const Descriptor master = Descriptor::open("/dev/ptmx", O_RDWR);
  std::array<char, 64> name{};
  ASSERT_EQ(unlockpt(master.number()) + ptsname_r(master.number(), name.data(), name.size()), 0);
  const Descriptor terminal = Descriptor::open(name.data(), O_RDWR);
  const Task<std::string> typed = spawn([&] {
    const std::string first = some_from(terminal);
    return first + some_from(terminal);
  });
  master.write("one\ntwo\n");
  EXPECT_EQ(typed.join(), "one\ntwo\n");

  const Descriptor counter(eventfd(0, EFD_CLOEXEC));
  const Task<std::string> count = spawn([&] { return some_from(counter); });
  eventfd_write(counter.number(), 1);
  EXPECT_EQ(count.join().size(), sizeof(eventfd_t));
}

VIRTUAL_TEST(Descriptor, SharingOneLeavesItBlockingAndOpen) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  {
    const Descriptor reader = Descriptor::share(ends[0]);
    const Descriptor writer = Descriptor::share(ends[1]);
    const std::string text = pattern(200'000);
    Scope scope;
    scope.go([&] { sleep_for(1s), writer.write(text); });
    BufferedReader buffered(reader);
    EXPECT_TRUE(buffered.read_exactly(text.size()) == text);
  }
  for (const int end : ends) {
    EXPECT_EQ(fcntl(end, F_GETFL) & O_NONBLOCK, 0);
    EXPECT_EQ(close(end), 0);
  }
}

TASK_TEST(Descriptor, AwaitsThousandsAtOnceAndAVeryHighNumber) {
  const DescriptorLimit limit(200'000);
  if (limit.get() < 4000) GTEST_SKIP() << "the system allows too few descriptors";
  std::deque<Pipe> pipes(1500);
  pipes[0].reader = Descriptor(dup2(pipes[0].reader.number(), static_cast<int>(limit.get() - 1)));
  Selector selector;
  for (const Pipe& pipe : pipes) selector.on(pipe.reader.readable(), kNothing);
  go([&] { pipes[0].writer.write("x"); });
  EXPECT_EQ(selector.wait(), 0U);
  EXPECT_EQ(some_from(pipes[0].reader), "x");
}

PLAIN_TEST(Descriptor, NamesWhatIsWrong) {
  EXPECT_CONTAINS(error_of([] { Descriptor(-1); }), "descriptor -1: Bad file descriptor");
  EXPECT_CONTAINS(error_of([] { Descriptor::open("/no/such", O_RDONLY); }),
                  "/no/such: No such file");
  EXPECT_EQ(code_of([] { Descriptor::open({"/dev/null\0x", 11}, O_RDONLY); }), EINVAL);
  EXPECT_EQ(code_of([] { Descriptor().write("x"); }), EBADF);
  const Pipe pipe;
  EXPECT_EQ(pipe.reader.read({}), 0U);
  EXPECT_EQ(pipe.writer.write(""), 0U);
  EXPECT_EQ(pipe.writer.write("\5\0\1"), 3U);
  const int number = pipe.writer.release();
  EXPECT_FALSE(pipe.writer.is_open());
  EXPECT_EQ(close(number), 0);
}

VIRTUAL_TEST(Readiness, IsReportedForAsLongAsItLasts) {
  const auto ends = Socket::pair();
  const int number = ends.first.number();
  EXPECT_FALSE(with_timeout(1s, [&] { wait(readable(number)); }));
  go([&] { ends.second.write("x"); });
  EXPECT_TRUE(wait(MaybeReady(number, kReadable)));
  EXPECT_TRUE(wait(MaybeReady(number, kReadable)));
  EXPECT_EQ(wait(Ready(number, kReadable | kWritable)), POLLIN | POLLOUT);
  EXPECT_EQ(wait(readable(-1)), POLLNVAL);

  fill(ends.first);
  EXPECT_FALSE(with_timeout(1s, [&] { wait(MaybeReady(number, kWritable)); })) << "woken by input";
  go([&] { ends.second.close(); });
  EXPECT_NE(wait(Ready(number, 0)) & POLLHUP, 0);
}

VIRTUAL_TEST(Readiness, SurvivesANumberThatIsClosedAndReusedInSecret) {
  const Pipe first_use;  // so that the reactor takes none of the numbers below
  with_timeout(1s, [&] { some_from(first_use.reader); });
  for (const bool forgets : {true, false}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const int number = ends[0];
    const Task<bool> stale = spawn([&] { return wait(MaybeReady(number, kReadable)); });
    settle();
    if (forgets) forget_descriptor(number);
    settle();
    EXPECT_EQ(stale.done(), forgets);
    for (const int end : ends) close(end);

    ASSERT_EQ(pipe(ends.data()), 0);
    ASSERT_EQ(ends[0], number);
    go([&] { EXPECT_EQ(write(ends[1], "x", 1), 1); });
    EXPECT_EQ(wait(readable(number)), POLLIN);
    EXPECT_FALSE(stale.join());
    forget_descriptor(number);
    for (const int end : ends) close(end);
  }
}

VIRTUAL_TEST(Readiness, OfAReusedNumberIsRightForEveryCaseOfASelect) {
  for (int round = 0; round < 3; ++round) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const auto pass = [](short found) { return found; };
    go([&] { EXPECT_EQ(write(ends[1], "x", 1), 1); });
    EXPECT_EQ(select(on(readable(ends[0]), pass), on(Ready(ends[0], POLLPRI), pass)), POLLIN);
    for (const int end : ends) close(end);
  }
}

PLAIN_TEST(Readiness, EndsWhenASignalHandlerForgetsTheNumber) {
  static std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const auto before = std::signal(SIGUSR1, [](int) { forget_descriptor(ends[0]); });
  Scheduler scheduler({.processors = 1});
  const Task<short> waiter = scheduler.spawn([] { return wait(readable(ends[0])); });
  scheduler.spawn(kNothing).join();
  pthread_kill(scheduler.spawn(pthread_self).join(), SIGUSR1);
  EXPECT_EQ(waiter.join(), POLLNVAL);
  std::signal(SIGUSR1, before);
  for (const int end : ends) close(end);
}

}  // namespace
}  // namespace sinew::test
