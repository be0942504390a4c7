// The servers that the libraries talk to. Each listens on loopback only.
#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/compat/hook/fixtures.hpp"
#include "support/child.hpp"

namespace sinew::test {

/// A program that serves a free port of 127.0.0.1, until this is destroyed.
class Server {
 public:
  /// "PORT" in `command` stands for the port. Returns once that accepts connections.
  explicit Server(std::vector<std::string> command, int stop_signal = SIGKILL);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] const Address& address() const { return place_.address; }
  [[nodiscard]] int port() const { return address().port(); }

 private:
  Bound place_;
  int stop_signal_;
  std::optional<Child> program_;
};

/// The command of a Redis server that stores nothing. It may be given more options.
std::vector<std::string> redis_command(const std::vector<std::string>& options = {"--port",
                                                                                  "PORT"});

inline constexpr uid_t kNobody = 65534;

/// The same command, as the user kNobody if need be, for a server that refuses to run as root.
std::vector<std::string> without_root(std::vector<std::string> command);

inline timeval timeval_of(std::chrono::microseconds length) {
  return {.tv_sec = static_cast<time_t>(length.count() / std::micro::den),
          .tv_usec = static_cast<suseconds_t>(length.count() % std::micro::den)};
}

}  // namespace sinew::test
