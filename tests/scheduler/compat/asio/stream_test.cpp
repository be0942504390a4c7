#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <sinew/asio.hpp>

#include "scheduler/io/io_helpers.hpp"

namespace sinew::test {
namespace {

namespace net = boost::asio;

struct Streams {
  explicit Streams(std::pair<Socket, Socket> ends = Socket::pair())
      : stream(std::move(ends.first)), peer(std::move(ends.second)) {}

  asio::Stream stream;
  Socket peer;
  boost::system::error_code error;
  std::array<char, 4> room{};
};

TASK_TEST(AsioStream, CarriesLongBufferSequencesInOrder) {
  Streams ends(tcp_pair());
  const std::string text = pattern(1 << 20);
  std::vector<net::const_buffer> parts;
  for (std::size_t start = 0; start < text.size(); start += 4096) {
    parts.insert(parts.end(), {net::const_buffer(), net::buffer(&text[start], 4096)});
  }
  const Task<> echo = spawn([&] { ends.peer.write(all_from(ends.peer)); });
  EXPECT_EQ(net::write(ends.stream, parts), text.size());
  ends.stream.socket().shutdown_write();

  std::string back(text.size(), 0);
  const std::vector<net::mutable_buffer> room{{}, net::buffer(back, 10), net::buffer(back) + 10};
  EXPECT_EQ(net::read(ends.stream, room), text.size());
  EXPECT_TRUE(back == text);
  echo.join();
}

TASK_TEST(AsioStream, GivesAsiosErrorCodes) {
  Streams ends;
  ends.peer.close();
  EXPECT_EQ(ends.stream.read_some(net::buffer(ends.room), ends.error), 0U);
  EXPECT_EQ(ends.error, net::error::eof);
  EXPECT_EQ(ends.stream.read_some(net::mutable_buffer(), ends.error), 0U);
  EXPECT_FALSE(ends.error);
  ends.stream.write_some(net::buffer(ends.room), ends.error);
  EXPECT_EQ(ends.error, net::error::broken_pipe);
  EXPECT_THROW(ends.stream.write_some(net::buffer(ends.room)), boost::system::system_error);
  EXPECT_THROW(ends.stream.read_some(net::buffer(ends.room)), boost::system::system_error);
}

VIRTUAL_TEST(AsioStream, AReadThatTimesOutConsumesNothing) {
  Streams ends;
  EXPECT_FALSE(
      with_timeout(1s, [&] { net::read(ends.stream, net::buffer(ends.room), ends.error); }));
  ends.peer.write("late");
  net::read(ends.stream, net::buffer(ends.room));
  EXPECT_EQ(std::string_view(ends.room.data(), 4), "late");
}

VIRTUAL_TEST(AsioStream, NothingFollowsAWriteThatTimedOut) {
  Streams ends;
  const std::string text(16 << 20, 'a');
  EXPECT_FALSE(with_timeout(1s, [&] { net::write(ends.stream, net::buffer(text), ends.error); }));
  Task<std::string> received = spawn([&] { return all_from(ends.peer); });
  ends.stream.write_some(net::buffer("b", 1), ends.error);
  EXPECT_EQ(ends.error, net::error::operation_aborted);
  ends.stream.close();
  EXPECT_EQ(received.join().find('b'), std::string::npos);
}

TASK_TEST(AsioStream, AGracefulCloseDeliversTheAnswerToAPeerThatIsStillSending) {
  Streams ends(tcp_pair());
  const Task<> server = spawn([&] {
    net::write(ends.stream, net::buffer("no", 2));
    ends.stream.close_gracefully();
  });
  ends.peer.write(std::string(8 << 20, 'a'));
  EXPECT_EQ(all_from(ends.peer), "no");
  ends.peer.close();
  server.join();
  EXPECT_FALSE(ends.stream.socket().is_open());
}

VIRTUAL_TEST(AsioStream, ADuplexLockIsFreeOnlyDuringARead) {
  Streams ends;
  Mutex mutex;
  bool has_written = false;
  Scope writer;
  {
    const asio::DuplexLock lock(ends.stream, mutex);
    writer.go([&] {
      const std::lock_guard turn(mutex);
      has_written = true;
    });
    settle();
    EXPECT_FALSE(has_written);
    EXPECT_FALSE(with_timeout(1s, [&] { ends.stream.read_some(net::buffer(ends.room)); }));
    EXPECT_TRUE(has_written);
    EXPECT_FALSE(spawn([&] { return mutex.try_lock(); }).join());
  }
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

}  // namespace
}  // namespace sinew::test
