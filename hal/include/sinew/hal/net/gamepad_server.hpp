// The gamepad's port: lines of text, one way.
#pragma once

#include <array>
#include <sinew/hal/gamepad.hpp>
#include <sinew/socket.hpp>

namespace sinew::serve {

/// Feeds one gamepad from any number of connections at once. When one ends, the pads that it was
/// the last to touch are released; when the last ends, the gamepad is disconnected.
class GamepadInput {
 public:
  explicit GamepadInput(hal::Gamepad& gamepad) noexcept : gamepad_(gamepad) {}

  /// Throws ProtocolError for a line that begins with no word of the protocol.
  void talk(const Socket& socket, Duration silence);

 private:
  class Player;

  hal::Gamepad& gamepad_;
  std::mutex mutex_;  // guards the rest, and orders the reports
  std::array<const Player*, hal::Gamepad::kIds> holders_{};
  int players_ = 0;  // that have reported anything
};

}  // namespace sinew::serve
