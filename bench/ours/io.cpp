// Sockets, pipes, files and processes. Clients and servers are tasks of one scheduler, on loopback.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <sinew/buffered_reader.hpp>
#include <sinew/file.hpp>
#include <sinew/process.hpp>
#include <sinew/scope.hpp>
#include <sinew/socket.hpp>

#include "row.hpp"

namespace bench {
namespace {

using sinew::Socket;

constexpr std::size_t kMessage = 64;
constexpr std::size_t kChunk = 64 << 10;
constexpr std::size_t kPage = 4096;

void echo_back(const Socket& socket) {
  std::array<char, 4096> buffer;
  while (const std::size_t count = socket.read(buffer)) socket.write({buffer.data(), count});
}

void round_trip(const Socket& socket, Count number) {
  std::array<char, kMessage> sent{};
  std::memcpy(sent.data(), &number, sizeof number);
  socket.write(sent);
  // With room to spare, as a client that does not know the answer's length has.
  std::array<char, 2 * kMessage> got;
  for (std::size_t size = 0; size < kMessage;) {
    const std::size_t count = socket.read(std::span(got).subspan(size));
    check(count > 0, "a connection ended early");
    size += count;
  }
  check(std::memcmp(sent.data(), got.data(), kMessage) == 0, "an echo was wrong");
}

/// The client's end of each connection, and then the server's.
std::vector<Socket> connections(Count count) {
  allow_many_descriptors();
  const sinew::Listener listener(sinew::Address::loopback());
  std::vector<Socket> ends;
  for (Count i = 0; i < count; ++i) {
    ends.push_back(Socket::connect(listener.address()));
    ends.push_back(listener.accept());
  }
  return ends;
}

template <Count Connections>
double echo(Count count) {
  const std::vector<Socket> ends = connections(Connections);
  const Count trips = count / Connections;
  const double elapsed = race(2 * Connections, [&](Count task) {
    const Socket& socket = ends[static_cast<std::size_t>(task)];
    if (task % 2 == 1) return echo_back(socket);
    for (Count i = 0; i < trips; ++i) round_trip(socket, i);
    socket.shutdown_write();
  });
  return each(elapsed, trips * Connections);
}

double bulk(Count count) {
  const std::vector<Socket> ends = connections(1);
  const double elapsed = race(2, [&](Count task) {
    std::vector<char> chunk(kChunk, 'x');
    if (task == 0) {
      for (Count i = 0; i < count; ++i) ends[0].write(chunk);
      return ends[0].shutdown_write();
    }
    std::size_t total = 0;
    while (const std::size_t size = ends[1].read(chunk)) total += size;
    check(total == static_cast<std::size_t>(count) * kChunk, "bytes were lost");
  });
  return each(elapsed, count);
}

double churn(Count count) {
  constexpr Count kClients = 16;
  const sinew::Listener listener(sinew::Address::loopback());
  const Count share = count / kClients;
  const double elapsed = race(kClients + 1, [&](Count task) {
    if (task < kClients) {
      for (Count i = 0; i < share; ++i) round_trip(Socket::connect(listener.address()), i);
      return;
    }
    sinew::Scope servers;
    for (Count i = 0; i < share * kClients; ++i) servers.go(echo_back, listener.accept());
  });
  return each(elapsed, share * kClients);
}

double lines(Count count) {
  constexpr Count kPerWrite = 1000;
  const std::string line(39, 'x');
  std::string text;
  for (Count i = 0; i < kPerWrite; ++i) text += line + '\n';
  const sinew::Pipe pipe;
  const double elapsed = race(2, [&](Count task) {
    if (task == 0) {
      for (Count i = 0; i < count; i += kPerWrite) pipe.writer.write(text);
      return pipe.writer.close();
    }
    sinew::BufferedReader reader(pipe.reader);
    Count seen = 0;
    while (const auto got = reader.read_line()) seen += got->size() == line.size() ? 1 : 0;
    check(seen == count, "lines were lost");
  });
  return each(elapsed, count);
}

/// Writes `count` pages, one at a time, and reads them back.
template <bool TimesReading>
double file(Count count) {
  const std::string path = "/tmp/sinew-bench-" + std::to_string(getpid());
  const sinew::File writer = sinew::File::create(path);
  const sinew::File reader = sinew::File::open(path);
  unlink(path.c_str());
  std::array<char, kPage> page{};

  auto start = Clock::now();
  for (Count i = 0; i < count; ++i) writer.write(page);
  const double writing = nanoseconds_since(start);
  start = Clock::now();
  std::size_t total = 0;
  while (const std::size_t size = reader.read(page)) total += size;
  const double reading = nanoseconds_since(start);
  check(total == static_cast<std::size_t>(count) * kPage, "bytes were lost");
  return each(TimesReading ? reading : writing, count);
}

double process(Count count) {
  const auto start = Clock::now();
  for (Count i = 0; i < count; ++i) {
    check(sinew::run_command({"echo", "hello"}).output == "hello\n", "wrong output");
  }
  return microseconds_since(start) / static_cast<double>(count);
}

}  // namespace

std::vector<Row> io_rows() {
  return {
      {"echo", {1, 2}, 32'000, "ns", in_task<echo<64>>},
      {"echo_single", {1, 2}, 20'000, "ns", in_task<echo<1>>},
      {"echo_crowd", {1, 2}, 50'000, "ns", in_task<echo<5000>>},
      {"bulk", {1, 2}, 10'000, "ns", in_task<bulk>},
      {"churn", {1, 2}, 3'200, "ns", in_task<churn>},
      {"lines", {1}, 10'000'000, "ns", in_task<lines>},
      {"file_read", {1}, 50'000, "ns", in_task<file<true>>},
      {"file_write", {1}, 50'000, "ns", in_task<file<false>>},
      {"process", {1}, 200, "µs", in_task<process>},
  };
}

}  // namespace bench
