// The other end of a robot's connections, which speaks byte for byte, and a log to wait on. Every
// port is a free one on loopback.
#pragma once

#include <sys/ioctl.h>
#include <sys/socket.h>

#include <filesystem>
#include <sinew/buffered_reader.hpp>
#include <sinew/hal/network.hpp>
#include <sinew/sinew.hpp>
#include <sinew/socket.hpp>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/folder.hpp"
#include "support/mutated.hpp"
#include "support/probes.hpp"

namespace sinew::test {

using namespace std::chrono_literals;
using Frames = std::vector<std::string>;

inline std::string framed(const Frames& payloads) {
  std::string bytes;
  for (const std::string& one : payloads) bytes += std::to_string(one.size()) + ':' + one;
  return bytes;
}

inline std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

/// One end of a connection. It shares no code with the server's framing, and sends no keep-alives.
class Peer {
 public:
  static constexpr const char* kClosed = "(closed)";

  explicit Peer(Socket connected) : socket(std::move(connected)) {}
  explicit Peer(const Address& to, const char* from = "127.0.0.1")
      : Peer(Socket::connect(to, Address(from, 0))) {}

  void say(const Frames& payloads) const { socket.write(framed(payloads)); }

  /// The next frame, keep-alives included.
  std::string hear_any() try {
    std::string length;
    while (!length.ends_with(':')) {
      const std::optional<std::string_view> byte = reader_.read_exactly(1);
      if (!byte) return kClosed;
      length += *byte;
    }
    return std::string(reader_.read_exactly(std::stoul(length)).value_or(""));
  } catch (const std::runtime_error&) {
    return kClosed;
  }

  std::string hear() {
    std::string frame;
    while ((frame = hear_any()) == "keepalive") continue;
    return frame;
  }

  std::string ask(const std::string& request) {
    say({request});
    return hear();
  }

  /// What it hears before the server has obeyed all that was said.
  Frames catch_up() {
    say({"version"});
    Frames heard;
    for (std::string frame; (frame = hear()) != "version: 3.1.4";) {
      heard.push_back(frame);
      if (frame == kClosed) break;
    }
    return heard;
  }

  /// Has a server in this process read each byte by itself.
  void say_byte_by_byte(const Frames& payloads) const {
    int other_end = -1;
    eventually([&] { return (other_end = find_other_end()) >= 0; });
    for (const char byte : framed(payloads)) {
      socket.write(Bytes(&byte, 1));
      for (int unread = 1; ioctl(other_end, FIONREAD, &unread) == 0 && unread > 0;) sleep_for(20us);
    }
  }

  const Socket socket;

 private:
  [[nodiscard]] int find_other_end() const {
    for (const std::string& name : names_in("/proc/self/fd")) {
      sockaddr_storage storage{};
      socklen_t size = sizeof storage;
      auto* const peer = reinterpret_cast<sockaddr*>(&storage);
      const int number = std::stoi(name);
      if (getpeername(number, peer, &size) == 0 && Address(peer, size) == socket.local_address()) {
        return number;
      }
    }
    return -1;
  }

  BufferedReader reader_{socket};
};

/// What an operator reads.
class OperatorLog {
 public:
  /// No silence is too long, so that time decides no test.
  hal::NetworkOptions network(hal::NetworkOptions options = {}) {
    options.silence = 1h;
    options.log = [this](std::string_view line) { lines_.send(std::string(line)); };
    return options;
  }

  void await(std::string_view part) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a log that has ended fails the test
    while (lines_.recv().value().find(part) == std::string::npos) continue;
  }

  void clear() {
    while (lines_.try_recv()) continue;
  }

 private:
  Channel<std::string> lines_{kUnbounded};
};

}  // namespace sinew::test
