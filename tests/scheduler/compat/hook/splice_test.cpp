// The calls that move many bytes or messages at once: sendfile(), splice() and the batches.
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "scheduler/compat/hook/fixtures.hpp"

namespace sinew::test {
namespace {

/// Has `send(fd)` write `bytes` to each kind of stream, through small buffers and usual ones.
void expect_to_arrive(const std::string& bytes, const std::function<void(int)>& send) {
  const auto through = [&](Ends&& ends, int room) {
    if (room > 0) setsockopt(ends.far, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    const Beside reader([&] { EXPECT_TRUE(read_to_end(ends.near) == bytes); });
    send(ends.far);
    EXPECT_EQ(fcntl(ends.far, F_GETFL) & O_NONBLOCK, 0);
    ends.far.reset();
  };
  through(Ends(), 0);
  through(Ends(), 1);
  through(TcpEnds(), 0);
  through(TcpEnds(), 64 << 10);
}

LIBC_TEST(HookedSendfile, SendsAllOfAFileAndMovesOnlyTheOffsetThatItUses) {
  const std::string bytes = bulk();
  const Raw file(memfd_create("bulk", 0));
  ASSERT_EQ(write(file, bytes.data(), bytes.size()), std::ssize(bytes));
  expect_to_arrive(bytes, [&](int fd) {
    lseek(file, 1000, SEEK_SET);
    off_t offset = 0;
    EXPECT_EQ(sendfile(fd, file, &offset, 1000), 1000);
    EXPECT_EQ(offset, 1000);
    EXPECT_EQ(sendfile64(fd, file, nullptr, bytes.size()), std::ssize(bytes) - 1000);
    EXPECT_EQ(lseek(file, 0, SEEK_CUR), std::ssize(bytes));
    EXPECT_EQ(sendfile(fd, file, nullptr, 1), 0);
  });

  Ends pipe(Ends::kPipe);
  const Beside reader([&] { EXPECT_TRUE(read_to_end(pipe.near) == bytes); });
  for (off_t offset = 0; sendfile(pipe.far, file, &offset, bytes.size()) > 0;) {
  }
  pipe.far.reset();
}

LIBC_TEST(HookedSplice, RelaysAStreamThroughTwoPipes) {
  const std::string bytes = bulk();
  const auto relay = [&](int from, int to) {
    ssize_t total = 0;
    for (ssize_t count = 0; (count = splice(from, nullptr, to, nullptr, 1 << 20, 0)) > 0;) {
      total += count;
    }
    EXPECT_EQ(total, std::ssize(bytes));
  };
  expect_to_arrive(bytes, [&](int fd) {
    TcpEnds source;
    Ends first(Ends::kPipe);
    Ends second(Ends::kPipe);
    const Beside writer([&] { source.put(bytes), source.far.reset(); });
    const Beside inward([&] { relay(source.near, first.far), first.far.reset(); });
    const Beside across([&] { relay(first.near, second.far), second.far.reset(); });
    relay(second.near, fd);
  });
}

/// One message for each equal part of `bytes`.
struct Batch {
  Batch(std::string& bytes, std::size_t count) : pieces(count), messages(count) {
    const std::size_t size = bytes.size() / count;
    for (std::size_t index = 0; index < count; ++index) {
      pieces[index] = {&bytes[index * size], size};
      messages[index].msg_hdr = message_of({&pieces[index], 1});
    }
  }

  std::vector<iovec> pieces;
  std::vector<mmsghdr> messages;
};

LIBC_TEST(HookedBatch, MovesEveryMessageWhole) {
  std::string bytes = bulk();
  expect_to_arrive(bytes, [&](int fd) {
    Batch halves(bytes, 2);
    EXPECT_EQ(sendmmsg(fd, halves.messages.data(), 2, 0), 2);
    EXPECT_EQ(halves.messages[1].msg_len, bytes.size() / 2);
  });

  constexpr int kCount = 512;
  const Ends ends(SOCK_DGRAM);
  const Beside writer([&] {
    EXPECT_EQ(sendmmsg(ends.far, Batch(bytes, kCount).messages.data(), kCount, 0), kCount);
  });
  std::string got(bytes.size(), '?');
  timespec timeout{.tv_sec = 3600, .tv_nsec = 0};
  EXPECT_EQ(recvmmsg(ends.near, Batch(got, kCount).messages.data(), kCount, 0, &timeout), kCount);
  EXPECT_TRUE(got == bytes);
  EXPECT_GT(timeout.tv_sec, 3000);
  EXPECT_TRUE(timeout.tv_sec < 3600 || kEmulated);  // qemu-user does not pass the time back
}

LIBC_TEST(HookedBatch, EndsEarlyWhenAskedToOrAtTheSocketsTimeout) {
  const Ends ends(SOCK_DGRAM);
  std::string got = "??";
  Batch batch(got, 2);
  {
    const Beside writer([&] { ends.put(); });
    EXPECT_EQ(recvmmsg(ends.near, batch.messages.data(), 2, MSG_WAITFORONE, nullptr), 1);
  }
  set_timeout(ends.near, SO_RCVTIMEO);
  ends.put();
  EXPECT_EQ(recvmmsg(ends.near, batch.messages.data(), 2, 0, nullptr), 1);
  EXPECT_EQ(error_of(recvmmsg(ends.near, batch.messages.data(), 2, 0, nullptr)), EAGAIN);
}

}  // namespace
}  // namespace sinew::test
