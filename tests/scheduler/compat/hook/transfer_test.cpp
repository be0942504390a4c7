#include <fcntl.h>
#include <linux/net_tstamp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <termios.h>

#include <csignal>
#include <cstring>

#include "scheduler/compat/hook/fixtures.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
extern "C" {
ssize_t __read_chk(int, void*, size_t, size_t);
ssize_t __recv_chk(int, void*, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void*, size_t, size_t, int, sockaddr*, socklen_t*);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)

namespace sinew::test {
namespace {

using namespace std::chrono_literals;

LIBC_TEST(HookedRead, EveryFormWaitsForInput) {
  const Ends ends;
  char byte = 0;
  std::array<iovec, 2> pieces{iovec{nullptr, 0}, iovec{&byte, 1}};
  msghdr message = message_of(pieces);
  const std::vector<std::function<ssize_t()>> forms{
      [&] { return read(ends.near, &byte, 1); },
      [&] { return readv(ends.near, pieces.data(), 2); },
      [&] { return recv(ends.near, &byte, 1, 0); },
      [&] { return recvfrom(ends.near, &byte, 1, 0, nullptr, nullptr); },
      [&] { return recvmsg(ends.near, &message, 0); },
      [&] { return __read_chk(ends.near, &byte, 1, 1); },
      [&] { return __recv_chk(ends.near, &byte, 1, 1, 0); },
      [&] { return __recvfrom_chk(ends.near, &byte, 1, 1, 0, nullptr, nullptr); }};
  for (const auto& form : forms) {
    const Beside writer([&] { ends.put(); });
    errno = EDOM;
    EXPECT_EQ(form(), 1);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(std::exchange(byte, 0), 'x');
  }
}

PLAIN_TEST(HookedRead, AFortifiedCallStillChecksItsBuffer) {
  char byte = 0;
  EXPECT_DEATH(static_cast<void>(__read_chk(-1, &byte, 2, 1) + 1), "buffer overflow");
}

LIBC_TEST(HookedWrite, EveryFormWritesAllOfALargeBuffer) {
  std::string bytes = bulk();
  std::array<iovec, 3> pieces{iovec{bytes.data(), 300'001}, iovec{nullptr, 0},
                              iovec{&bytes[300'001], bytes.size() - 300'001}};
  const msghdr message = message_of(pieces);
  const auto expect_whole = [&](int type, const std::function<ssize_t(int)>& form) {
    Ends ends(type);
    const Beside reader([&] { EXPECT_TRUE(read_to_end(ends.near) == bytes); });
    EXPECT_EQ(form(ends.far), std::ssize(bytes));
    EXPECT_EQ(fcntl(ends.far, F_GETFL) & O_NONBLOCK, 0);
    ends.far.reset();
  };
  for (const int type : {int{SOCK_STREAM}, Ends::kPipe}) {
    expect_whole(type, [&](int fd) { return write(fd, bytes.data(), bytes.size()); });
    expect_whole(type, [&](int fd) { return writev(fd, pieces.data(), 3); });
  }
  expect_whole(SOCK_STREAM, [&](int fd) { return send(fd, bytes.data(), bytes.size(), 0); });
  expect_whole(SOCK_STREAM,
               [&](int fd) { return sendto(fd, bytes.data(), bytes.size(), 0, nullptr, 0); });
  expect_whole(SOCK_STREAM, [&](int fd) { return sendmsg(fd, &message, 0); });
}

LIBC_TEST(HookedRead, WaitAllFillsAStreamsBufferButNotADatagrams) {
  const std::string bytes = bulk();
  std::string got(bytes.size(), '?');
  const Ends stream;
  {
    const Beside writer([&] { stream.put(bytes + "abc"); });
    EXPECT_EQ(recv(stream.near, got.data(), got.size(), MSG_WAITALL), std::ssize(got));
    EXPECT_TRUE(got == bytes);
    EXPECT_EQ(recv(stream.near, got.data(), 3, MSG_WAITALL | MSG_PEEK), 3);
  }
  shutdown(stream.far, SHUT_WR);
  EXPECT_EQ(recv(stream.near, got.data(), got.size(), MSG_WAITALL), 3);

  const Ends datagrams(SOCK_DGRAM);
  const Beside writer([&] { datagrams.put("one"); });
  EXPECT_EQ(read(datagrams.near, got.data(), 0), 0);
  EXPECT_EQ(recv(datagrams.near, got.data(), got.size(), MSG_WAITALL), 3);
}

LIBC_TEST(HookedRead, ADatagramBringsItsSender) {
  const Bound receiver(SOCK_DGRAM);
  const Bound sender(SOCK_DGRAM);
  const Beside writer(
      [&] { sendto(sender, "x", 1, 0, receiver.address.data(), receiver.address.size()); });
  char byte = 0;
  sockaddr_in from{};
  socklen_t size = sizeof from;
  EXPECT_EQ(recvfrom(receiver, &byte, 1, 0, reinterpret_cast<sockaddr*>(&from), &size), 1);
  EXPECT_EQ(ntohs(from.sin_port), sender.address.port());
}

LIBC_TEST(HookedRead, TheUsersNonBlockingFlagHoldsThroughADuplicate) {
  const std::string bytes = bulk();
  for (const int type : {int{SOCK_STREAM}, Ends::kPipe}) {
    const Ends ends(type);
    const Raw copy(dup(ends.near));
    fcntl(ends.near, F_SETFL, O_NONBLOCK);
    EXPECT_EQ(error_of(read_byte(copy)), EAGAIN);
    fcntl(copy, F_SETFL, 0);
    {
      const Beside writer([&] { ends.put(); });
      EXPECT_EQ(read_byte(ends.near), 1);
    }
    fcntl(ends.far, F_SETFL, O_NONBLOCK);
    const ssize_t count = write(ends.far, bytes.data(), bytes.size());
    EXPECT_GT(count, 0);
    EXPECT_LT(count, std::ssize(bytes));
    EXPECT_EQ(error_of(write(ends.far, bytes.data(), bytes.size())), EAGAIN);
  }
  char byte = 0;
  EXPECT_EQ(error_of(recv(Ends().near, &byte, 1, MSG_DONTWAIT)), EAGAIN);
}

LIBC_TEST(HookedRead, SocketTimeoutsGiveEagainOrAShortCount) {
  const std::string bytes = bulk();
  const Ends ends;
  set_timeout(ends.near, SO_RCVTIMEO);
  const TimePoint start = now();
  EXPECT_EQ(error_of(read_byte(ends.near)), EAGAIN);
  EXPECT_GE(now() - start, 10ms);  // the kernel counts in ticks

  set_timeout(ends.far, SO_SNDTIMEO);
  const ssize_t count = write(ends.far, bytes.data(), bytes.size());
  EXPECT_GT(count, 0);
  EXPECT_LT(count, std::ssize(bytes));
  EXPECT_EQ(error_of(write(ends.far, bytes.data(), bytes.size())), EAGAIN);
}

LIBC_TEST(HookedRead, MistakesGiveTheSystemsErrors) {
  const Ends pipe(Ends::kPipe);
  char byte = 0;
  EXPECT_EQ(error_of(read_byte(-1)), EBADF);
  EXPECT_EQ(error_of(read_byte(pipe.far)), EBADF);
  EXPECT_EQ(error_of(write(pipe.near, &byte, 1)), EBADF);
  EXPECT_EQ(error_of(recv(pipe.near, &byte, 1, 0)), ENOTSOCK);
  EXPECT_EQ(error_of(read_byte(Raw(open("/", O_RDONLY)))), EISDIR);
  EXPECT_EQ(error_of(accept(Bound(SOCK_DGRAM), nullptr, nullptr)), EOPNOTSUPP);
}

LIBC_TEST(HookedWrite, ABrokenStreamStillRaisesSigpipe) {
  static std::atomic<int> raised;
  raised = 0;
  const auto before = std::signal(SIGPIPE, [](int) { ++raised; });
  for (const int type : {int{SOCK_STREAM}, Ends::kPipe}) {
    Ends ends(type);
    ends.near.reset();
    EXPECT_EQ(error_of(write(ends.far, "x", 1)), EPIPE);
  }
  EXPECT_EQ(raised, 2);
  std::signal(SIGPIPE, before);
}

LIBC_TEST(HookedRead, CountersAndTerminalsWaitAsTheyShould) {
  const Raw counter(eventfd(0, 0));
  const Beside writer([&] { eventfd_write(counter, 5); });
  std::uint64_t count = 0;
  EXPECT_EQ(eventfd_read(counter, &count), 0);
  EXPECT_EQ(count, 5U);

  const Terminal terminal;
  const Beside typist([&] { EXPECT_EQ(write(terminal.master, "hi\n", 3), 3); });
  EXPECT_EQ(read(terminal.slave, &count, sizeof count), 3);
  terminal.make_raw(0);
  EXPECT_EQ(read_byte(terminal.slave), 0);
  terminal.make_raw(5);
  const Beside again([&] { EXPECT_EQ(write(terminal.master, "ab", 2), 2); });
  EXPECT_EQ(read(terminal.slave, &count, 2), 2);
}

LIBC_TEST(HookedWrite, ALargeWriteToATerminalLetsItsReaderRun) {
  std::string lines;
  while (lines.size() < 100'000) lines += std::string(lines.size() % 701, 'x') + "y\n";
  for (const bool is_raw : {false, true}) {
    Terminal terminal;
    if (is_raw) terminal.make_raw(1);
    const Beside reader([&] {
      std::string got = read_to_end(terminal.master);
      std::erase(got, '\r');
      EXPECT_TRUE(got == lines);
    });
    EXPECT_EQ(write(terminal.slave, lines.data(), lines.size()), std::ssize(lines));
    terminal.slave.reset();
  }
}

ALONE_TEST(HookedRead, ReadsThatWantSeveralBytesEndAtATimeout) {
  const TcpEnds ends;
  const Terminal terminal;
  terminal.make_raw(5);
  std::array<char, 64> bytes{};
  std::array<char, 64> control{};
  iovec piece{bytes.data(), 2};
  msghdr message = message_of({&piece, 1});
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const auto times_out = [](const std::function<ssize_t()>& call) {
    return with_timeout(5ms, [&] { return error_of(call()); }) == ECANCELED;
  };
  const auto peek = [&] { return recv(ends.near, bytes.data(), 2, MSG_PEEK | MSG_WAITALL); };
  EXPECT_TRUE(times_out([&] { return read(terminal.slave, bytes.data(), bytes.size()); }));
  EXPECT_TRUE(times_out([&] { return read_byte(terminal.slave); }));
  EXPECT_TRUE(times_out([&] { return recvmsg(ends.near, &message, MSG_WAITALL); }));
  terminal.make_raw(0, 255);
  EXPECT_TRUE(times_out([&] { return read_byte(terminal.slave); }));
  EXPECT_TRUE(times_out(peek));
  ends.put();
  EXPECT_TRUE(times_out(peek));
  const Beside writer([&] { ends.put("yz"); });
  EXPECT_EQ(peek(), 2);
  EXPECT_EQ(recvmsg(ends.near, &message, MSG_WAITALL), 2);
  shutdown(ends.far, SHUT_WR);
  EXPECT_EQ(peek(), 1);
}

LIBC_TEST(HookedRead, ATerminalsTimerEndsARead) {
  const Terminal terminal;
  std::array<char, 8> bytes{};
  terminal.make_raw(0, 1);
  const TimePoint start = now();
  EXPECT_EQ(read_byte(terminal.slave), 0);
  EXPECT_GE(now() - start, 90ms);
  terminal.make_raw(5, 1);
  {
    const Beside typist([&] { EXPECT_EQ(write(terminal.master, "ab", 2), 2); });
    EXPECT_EQ(read(terminal.slave, bytes.data(), bytes.size()), 2);
  }
  terminal.make_raw(3, 255);
  const Beside typist([&] {
    for (int i = 0; i < 3; ++i, usleep(1000)) EXPECT_EQ(write(terminal.master, "x", 1), 1);
  });
  EXPECT_EQ(read(terminal.slave, bytes.data(), bytes.size()), 3);
}

/// TCP reports no event for the last bytes, which are fewer than the mark.
ALONE_TEST(HookedRead, ALowWaterMarkMakesAReadWaitForMore) {
  const auto expect_to_wait = [](const Ends& ends) {
    const int mark = 4;
    ASSERT_EQ(setsockopt(ends.near, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark), 0);
    ends.put();
    const Beside writer([&] {
      for (int i = 1; i < mark; ++i, usleep(1000)) ends.put();
    });
    std::array<char, 8> bytes{};
    EXPECT_EQ(read(ends.near, bytes.data(), bytes.size()), mark);
  };
  expect_to_wait(Ends());
  expect_to_wait(TcpEnds());
}

/// A local socket's timeout is for each buffer that it sends, and not for the whole call.
VIRTUAL_TEST(HookedWrite, ASlowReaderOfALocalSocketCausesNoTimeout) {
  const std::string bytes = bulk();
  Ends ends;
  set_timeout(ends.far, SO_SNDTIMEO);
  const Beside reader([&] {
    std::string part(bytes.size(), '\0');
    while (usleep(15'000) == 0 && read(ends.near, part.data(), part.size()) > 0) {
    }
  });
  ends.put(bytes);
  ends.far.reset();
}

/// Leaves a timestamp in the socket's error queue.
void send_stamped_byte(int fd) {
  const int stamps = SOF_TIMESTAMPING_TX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;
  ASSERT_EQ(setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPING, &stamps, sizeof stamps), 0);
  ASSERT_EQ(write(fd, "x", 1), 1);
  pollfd entry{.fd = fd, .events = 0, .revents = 0};
  while (poll(&entry, 1, 0) == 0) yield();
  ASSERT_EQ(entry.revents, POLLERR);
}

LIBC_TEST(HookedWrite, AnErrorQueueDoesNotCutAWriteShort) {
  const std::string bytes = bulk();
  const TcpEnds ends;
  const int room = 64 << 10;
  setsockopt(ends.far, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  send_stamped_byte(ends.far);
  const Beside reader([&] { EXPECT_TRUE(read_to_end(ends.near) == "x" + bytes); });
  ends.put(bytes);
  shutdown(ends.far, SHUT_WR);
}

/// Virtual time would stand still beside a read that was woken without end.
VIRTUAL_TEST(HookedRead, AnErrorQueueDoesNotMakeAReadSpin) {
  const TcpEnds ends;
  send_stamped_byte(ends.far);
  EXPECT_EQ(with_timeout(50ms, [&] { return error_of(read_byte(ends.far)); }), ECANCELED);
}

ALONE_TEST(HookedRead, ClosingOrReplacingADescriptorWakesItsWaiters) {
  const std::string bytes = bulk();
  for (const bool replaces : {false, true}) {
    Ends ends;
    const Ends other;
    const int number = ends.near;
    const auto reader = spawn([&] { return error_of(read_byte(number)); });
    const auto writer = spawn([&] { return write(number, bytes.data(), bytes.size()); });
    const auto poller = spawn([&] {
      pollfd entry{.fd = number, .events = POLLIN, .revents = 0};
      return poll(&entry, 1, -1) == 1 ? entry.revents : 0;
    });
    yield();
    if (replaces) {
      dup2(other.near, number);
    } else {
      ends.near.reset();
      ends.near.reset(fcntl(other.near, F_DUPFD, number));
    }
    ASSERT_EQ(ends.near, number);
    other.put();
    EXPECT_EQ(reader.join(), EBADF);
    EXPECT_LT(writer.join(), std::ssize(bytes));
    EXPECT_EQ(poller.join(), POLLNVAL);
    EXPECT_EQ(read_byte(number), 1);
  }
}

ALONE_TEST(HookedRead, ANumberThatWasClosedUnseenCanBeAwaitedAgain) {
  for (int round = 0; round < 3; ++round) {
    const Ends ends;
    std::FILE* const stream = fdopen(dup(ends.near), "r");
    const Beside writer([&] { ends.put(); });
    EXPECT_EQ(read_byte(fileno(stream)), 1);
    std::fclose(stream);
  }
}

ALONE_TEST(HookedRead, InputThatNeverRunsDryStarvesNobody) {
  const Raw zeros(open("/dev/zero", O_RDONLY));
  bool ran = false;
  const Beside other([&] { ran = true; });
  while (!ran) ASSERT_EQ(read_byte(zeros), 1);
  EXPECT_EQ(with_timeout(1ms,
                         [&] {
                           while (read_byte(zeros) == 1) {
                           }
                           return errno;
                         }),
            ECANCELED);
}

TASK_TEST(HookedRead, ManyReadersOfOnePipeEachGetAByte) {
  constexpr int kReaders = 50;
  const Ends ends(Ends::kPipe);
  Channel<ssize_t> counts;
  Scope scope;
  for (int i = 0; i < kReaders; ++i) scope.go([&] { counts.send(read_byte(ends.near)); });
  for (int i = 0; i < kReaders; ++i) {
    ends.put();
    EXPECT_EQ(counts.recv(), 1);
  }
}

}  // namespace
}  // namespace sinew::test
