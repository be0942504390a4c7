// The echo rows of ../ours/io.cpp, on descriptors that the program owns by their numbers.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "measure.hpp"

namespace bench {

/// Blocking loopback sockets: the client's end of each connection, and then the server's.
inline std::vector<int> raw_connections(Count count) {
  allow_many_descriptors();
  sockaddr_in loopback{};
  loopback.sin_family = AF_INET;
  loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const address = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t size = sizeof loopback;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  check(bind(listener, address, size) == 0 && listen(listener, 1) == 0 &&
            getsockname(listener, address, &size) == 0,
        "cannot listen");
  std::vector<int> ends;
  for (Count i = 0; i < count; ++i) {
    ends.push_back(socket(AF_INET, SOCK_STREAM, 0));
    check(connect(ends.back(), address, size) == 0, "cannot connect");
    ends.push_back(accept(listener, nullptr, nullptr));
  }
  const int on = 1;
  for (const int end : ends) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  close(listener);
  return ends;
}

/// `Side` has race(), prepare(), read() and write().
template <class Side, Count Connections>
double raw_echo(Count count) {
  constexpr int kMessage = 64;
  const std::vector<int> ends = raw_connections(Connections);
  for (const int end : ends) Side::prepare(end);
  const Count trips = count / Connections;
  const double elapsed = Side::race(2 * Connections, [&](Count task) {
    const int end = ends[static_cast<std::size_t>(task)];
    std::array<char, 4096> got;
    if (task % 2 == 1) {
      for (int size = 0; (size = Side::read(end, got.data(), got.size())) > 0;) {
        Side::write(end, got.data(), size);
      }
      return;
    }
    for (Count i = 0; i < trips; ++i) {
      std::array<char, kMessage> sent{};
      std::memcpy(sent.data(), &i, sizeof i);
      Side::write(end, sent.data(), kMessage);
      for (int size = 0; size < kMessage;) {
        const int part = Side::read(end, got.data() + size, kMessage);
        check(part > 0, "a connection ended early");
        size += part;
      }
      check(std::memcmp(sent.data(), got.data(), kMessage) == 0, "an echo was wrong");
    }
    shutdown(end, SHUT_WR);
  });
  for (const int end : ends) close(end);
  return each(elapsed, trips * Connections);
}

}  // namespace bench
