#include "serve/gamepad.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <sinew/buffered_reader.hpp>

#include "serve/frames.hpp"
#include "serve/limits.hpp"

namespace sinew::serve {
namespace {

using EventKind = hal::GamepadEvent::Kind;

/// The system's longest.
constexpr std::chrono::seconds kLongestIdle(32767);

/// A gamepad need not send keep-alives, and then only the system can tell that it is out of range:
/// it asks once a second, and gives up after about `silence`.
void probe_while_idle(const Socket& socket, Duration silence) {
  constexpr int kProbes = 3;
  using std::chrono::seconds;
  const seconds idle = std::chrono::duration_cast<seconds>(silence) - seconds(kProbes);
  socket.set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  socket.set_option(IPPROTO_TCP, TCP_KEEPIDLE,
                    static_cast<int>(std::clamp(idle, seconds(1), kLongestIdle).count()));
  socket.set_option(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  socket.set_option(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

/// A line that is blank, or only has a bad number, is no reason to drop a robot's driver.
bool is_of_the_protocol(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word.empty() || word == "pad" || word == "btn" || word == "wheel" || word == "keepalive";
}

}  // namespace

class GamepadInput::Player {
 public:
  explicit Player(GamepadInput& input) noexcept : input_(input) {}
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  ~Player() {
    if (!counted_) return;
    const std::lock_guard lock(input_.mutex_);
    hal::Gamepad& gamepad = input_.gamepad_;
    for (int id = 0; id < hal::Gamepad::kIds; ++id) {
      if (holder(id) != this) continue;
      holder(id) = nullptr;
      if (gamepad.pad(id)) gamepad.report({.kind = EventKind::pad_up, .id = id});
    }
    if (--input_.players_ > 0 || !gamepad.connected()) return;
    gamepad.report(
        {.kind = EventKind::keepalive, .x = 0});  // or its period would end the next player
    gamepad.report({.kind = EventKind::disconnected});
  }

  void report(hal::GamepadEvent event) {
    const std::lock_guard lock(input_.mutex_);
    if (!std::exchange(counted_, true)) ++input_.players_;
    if (event.kind == EventKind::pad) holder(event.id) = this;
    input_.gamepad_.report(std::move(event));
  }

 private:
  const Player*& holder(int id) { return input_.holders_[static_cast<std::size_t>(id)]; }

  GamepadInput& input_;
  bool counted_ = false;
};

void GamepadInput::talk(const Socket& socket, Duration silence) {
  probe_while_idle(socket, silence);
  Player player(*this);
  BufferedReader lines(socket, kLineLimit);
  while (const std::optional<std::string_view> line = lines.read_line()) {
    if (std::optional<hal::GamepadEvent> event = hal::parse_gamepad_line(*line)) {
      player.report(std::move(*event));
    } else if (!is_of_the_protocol(*line)) {
      throw ProtocolError("it does not speak the gamepad's protocol");
    }
    if (!lines.buffered().empty()) yield();  // the program's handlers keep up with a burst
  }
}

}  // namespace sinew::serve
