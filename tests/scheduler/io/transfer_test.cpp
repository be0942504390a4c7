// Gathered writes, sending files, and the calls that give error codes.
#include <netdb.h>

#include <csignal>
#include <random>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

/// Cuts the text at random, into parts of which some are empty.
std::vector<Bytes> cut_up(std::string_view text, std::size_t longest) {
  std::minstd_rand random(static_cast<unsigned>(longest));
  std::vector<Bytes> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, random() % (longest + 1)));
    text.remove_prefix(parts.back().size());
  }
  return parts;
}

File file_with(const Folder& folder, std::string_view text) {
  File file(folder / "file", O_RDWR | O_CREAT | O_TRUNC);
  file.write_at(0, text);
  return file;
}

TASK_TEST(GatheredWrite, DeliversEveryPartThroughEachKindOfDescriptor) {
  const std::string text = pattern(600'000);
  for (const std::size_t longest : {40U, 100'000U}) {
    const std::vector<Bytes> parts = cut_up(text, longest);
    const auto check = [&](const Descriptor& sink, const Descriptor& source) {
      const Task<std::string> received = spawn([&] { return all_from(source); });
      EXPECT_EQ(sink.write_gathered(parts), text.size());
      sink.close();
      EXPECT_TRUE(received.join() == text);
    };
    for (const auto& ends : {tcp_pair(), Socket::pair()}) check(ends.first, ends.second);
    const Pipe pipe;
    check(pipe.writer, pipe.reader);
    const Pipe shared;
    const Descriptor duplicate = Descriptor::share(shared.writer.number());
    shared.writer.close();
    check(duplicate, shared.reader);

    const Folder folder;
    File::create(folder / "file").write_gathered(parts);
    EXPECT_TRUE(read_file(folder / "file") == text);
  }
}

TASK_TEST(GatheredWrite, IsNotInterleavedWithOtherWrites) {
  const auto ends = Socket::pair();
  const Folder folder;
  constexpr std::size_t kSize = 400'000;
  const std::string half(kSize / 2, 'g');
  const File file = file_with(folder, std::string(kSize, 'f'));
  Scope scope;
  scope.go([&] { ends.first.write_gathered({half, "", half}); });
  scope.go([&] { ends.first.send_file(file); });
  scope.go([&] { ends.first.write(std::string(kSize, 'w')); });
  BufferedReader reader(ends.second);
  for (int writer = 0; writer < 3; ++writer) {
    const std::string_view block = reader.read_exactly(kSize).value_or("short");
    EXPECT_EQ(block.find_first_not_of(block[0]), std::string_view::npos);
  }
}

TASK_TEST(GatheredWrite, MakesOneDatagram) {
  const DatagramSocket socket(Address::loopback());
  socket.connect(socket.local_address());
  const std::string text = pattern(1000);
  socket.write_gathered(cut_up(text, 5));
  EXPECT_EQ(some_from(socket), text);
}

VIRTUAL_TEST(GatheredWrite, AsAnOperationWritesWhatFitsAndATimeoutThrows) {
  const auto ends = Socket::pair();
  const std::string text = pattern(4 << 20);
  const std::array<Bytes, 2> parts{"head", text};
  const std::size_t count = wait(ends.first.writing_gathered(parts));
  EXPECT_LT(count, text.size());
  EXPECT_FALSE(with_timeout(1s, [&] { ends.first.write_gathered(parts); }));
  ends.first.close();
  EXPECT_TRUE(all_from(ends.second) == ("head" + text).substr(0, count));
}

TASK_TEST(SendFile, SendsTheRangeAndLeavesThePosition) {
  const Folder folder;
  const std::string text = pattern(1 << 20);
  const File file = file_with(folder, text);
  const auto ends = tcp_pair();
  const Task<std::string> received = spawn([&] { return all_from(ends.second); });
  ends.first.send_file(file, 10, 20);
  ends.first.send_file(file, 5, 0);
  ends.first.send_file(file);
  ends.first.close();
  EXPECT_TRUE(received.join() == text.substr(10, 20) + text);
  EXPECT_EQ(some_from(file), text.substr(0, 4096));
}

TASK_TEST(SendFile, ReportsAShortFileAClosedOneAndALostPeer) {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  const Folder folder;
  const File file = file_with(folder, "0123456789");
  const auto ends = Socket::pair();
  EXPECT_EQ(error_of([&] { ends.first.send_file(file, 4, 10); }),
            "cannot send more than 6 of 10 bytes of a file: No data available");
  EXPECT_EQ(code_of([&] { ends.first.send_file(file, UINT64_MAX, 1); }), EOVERFLOW);
  EXPECT_EQ(code_of([&] { ends.first.send_file(File(), 0, 1); }), EBADF);
  EXPECT_EQ(some_from(ends.second), "456789");
  ends.second.close();
  EXPECT_EQ(code_of([&] { ends.first.send_file(file); }), EPIPE);
  std::signal(SIGPIPE, before);
}

VIRTUAL_TEST(SendFile, ToAPeerThatDoesNotReadCanTimeOut) {
  const Folder folder;
  const File file = file_with(folder, "");
  file.write_at(16 << 20, "x");
  const auto ends = Socket::pair();
  EXPECT_FALSE(with_timeout(1s, [&] { ends.first.send_file(file); }));
}

TASK_TEST(ErrorCodes, AreSetByFailuresAndClearedBySuccess) {
  const Listener listener(Address::loopback());
  std::error_code error = std::make_error_code(std::errc::io_error);
  const Socket client = Socket::connect("127.0.0.1", listener.address().port(), error);
  EXPECT_FALSE(error);
  EXPECT_FALSE(Socket::connect(client.local_address(), error).is_open());
  EXPECT_EQ(error, std::errc::connection_refused);
  EXPECT_TRUE(wait(listener.accepting(), error).is_open());
  EXPECT_FALSE(error);
  Socket::connect(std::string_view("\0", 1), 1, error);  // refused without asking any resolver
  EXPECT_EQ(error, std::error_code(EAI_NONAME, resolver_category()));
  Socket::connect(Address(), error);
  EXPECT_EQ(error, std::errc::address_family_not_supported);

  client.close();
  std::array<char, 1> byte{};
  EXPECT_EQ(client.read(byte, error), 0U);
  EXPECT_EQ(error, std::errc::bad_file_descriptor);
}

TASK_TEST(ErrorCodes, AWriteSaysHowMuchHadGone) {
  const Pipe pipe;
  const Task<> reader = spawn([&] { wait(pipe.reader.readable()), pipe.reader.close(); });
  std::error_code error;
  const std::size_t count = pipe.writer.write(std::string(4 << 20, 'x'), error);
  EXPECT_EQ(error, std::errc::broken_pipe);
  EXPECT_EQ(std::ptrdiff_t(count), fcntl(pipe.writer.number(), F_GETPIPE_SZ));
  reader.join();
}

VIRTUAL_TEST(ErrorCodes, HideNeitherATimeoutNorAChildsError) {
  const auto ends = Socket::pair();
  std::array<char, 1> byte{};
  std::error_code error;
  EXPECT_FALSE(with_timeout(1s, [&] { ends.first.read(byte, error); }));
  Scope scope;
  scope.go([] { throw std::system_error(ENOSPC, std::generic_category()); });
  EXPECT_EQ(code_of([&] { ends.first.read(byte, error); }), ENOSPC);
  EXPECT_THROW(scope.join(), std::system_error);
}

}  // namespace
}  // namespace sinew::test
