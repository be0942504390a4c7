// The gamepad's TCP port. TRIK's gamepad application sends lines of text to it, and gets no
// replies.
#pragma once

#include <sinew/hal/net/tcp_server.hpp>

namespace sinew::hal::net {

/// Feeds one Gamepad from any number of connections at once. When a connection ends, the pads that
/// it was the last to touch are released. When the last one ends, the gamepad is disconnected.
class GamepadServer {
 public:
  /// Serves `listener` until it is destroyed, with tasks of the given priority.
  GamepadServer(NetworkContext& context, Listener listener, Gamepad& gamepad, int priority);

  [[nodiscard]] const Address& address() const noexcept { return tcp_.address(); }

 private:
  class Client;

  /// Throws ProtocolError for a line that starts with no command of the protocol.
  void serve_client(const Socket& socket, Duration idle_timeout);

  Gamepad& gamepad_;
  /// Guards the next two fields, and keeps the clients' events in order.
  std::mutex mutex_;
  /// For each pad, the client that touched it last.
  std::array<const Client*, Gamepad::kIds> holders_{};
  /// How many of the connected clients have sent an event.
  int clients_ = 0;
  TcpServer tcp_;
};

}  // namespace sinew::hal::net
