// The gamepad's port: lines of text, one way.
#pragma once

#include <sinew/hal/net/tcp_server.hpp>

namespace sinew::hal::net {

/// Feeds one gamepad from any number of connections at once. When one ends, the pads that it was
/// the last to touch are released; when the last ends, the gamepad is disconnected.
class GamepadServer {
 public:
  /// Serves `listener` until it is destroyed, with tasks of the given priority.
  GamepadServer(NetworkContext& context, Listener listener, Gamepad& gamepad, int priority);

  [[nodiscard]] const Address& address() const noexcept { return tcp_.address(); }

 private:
  class Client;

  /// Throws ProtocolError for a line that starts with no command of the protocol.
  void serve_client(const Socket& socket, Duration silence);

  Gamepad& gamepad_;
  std::mutex mutex_;  // guards the rest, and orders the reports
  std::array<const Client*, Gamepad::kIds> holders_{};
  int clients_ = 0;  // that have reported anything
  TcpServer tcp_;
};

}  // namespace sinew::hal::net
