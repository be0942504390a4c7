// Reads each client's lines into the Gamepad, and releases a client's pads when it disconnects.
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <sinew/buffered_reader.hpp>
#include <sinew/hal/net/gamepad_server.hpp>
#include <sinew/hal/text.hpp>

namespace sinew::hal::net {
namespace {

using EventKind = GamepadEvent::Kind;

/// The largest TCP_KEEPIDLE that Linux accepts.
constexpr std::chrono::seconds kLongestIdle(32767);

/// Turns on TCP keep-alive. A gamepad need not send keep-alives of its own, and then only the
/// kernel can tell that it is out of range. It probes once a second, and gives up after about
/// `idle_timeout`.
void probe_while_idle(const Socket& socket, Duration idle_timeout) {
  constexpr int kProbes = 3;
  using std::chrono::seconds;
  const seconds idle = std::chrono::duration_cast<seconds>(idle_timeout) - seconds(kProbes);
  socket.set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  socket.set_option(IPPROTO_TCP, TCP_KEEPIDLE,
                    static_cast<int>(std::clamp(idle, seconds(1), kLongestIdle).count()));
  socket.set_option(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  socket.set_option(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

/// Whether a line that did not parse still belongs to the protocol. A blank line or a bad number is
/// no reason to disconnect someone who is driving a robot.
bool starts_with_command(std::string_view line) {
  line = trim_start(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word.empty() || word == "pad" || word == "btn" || word == "wheel" || word == "keepalive";
}

/// A GamepadServer as a device, so that the robot owns it and ends it before its gamepad.
struct GamepadNetwork final : Device {
  GamepadNetwork(Scheduler& scheduler, Gamepad& gamepad, const NetworkOptions& options,
                 std::uint16_t tcp_port)
      : Device("gamepad network"),
        context(scheduler, options),
        server(context, context.listen(tcp_port), gamepad, kDefaultPriority) {}

  NetworkContext context;
  GamepadServer server;
};

}  // namespace

/// One connection's effect on the gamepad, which its destructor undoes.
class GamepadServer::Client {
 public:
  explicit Client(GamepadServer& server) noexcept : server_(server) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  ~Client() {
    if (!counted_) return;
    const std::lock_guard lock(server_.mutex_);
    Gamepad& gamepad = server_.gamepad_;
    for (int id = 0; id < Gamepad::kIds; ++id) {
      if (holder(id) != this) continue;
      holder(id) = nullptr;
      if (gamepad.pad(id)) gamepad.report({.kind = EventKind::pad_up, .id = id});
    }
    if (--server_.clients_ > 0 || !gamepad.connected()) return;
    // Cancel the keep-alive period, or its expiry would disconnect the next client.
    gamepad.report({.kind = EventKind::keepalive, .x = 0});
    gamepad.report({.kind = EventKind::disconnected});
  }

  void report(GamepadEvent event) {
    const std::lock_guard lock(server_.mutex_);
    if (!std::exchange(counted_, true)) ++server_.clients_;
    if (event.kind == EventKind::pad) holder(event.id) = this;
    server_.gamepad_.report(std::move(event));
  }

 private:
  const Client*& holder(int id) { return server_.holders_[static_cast<std::size_t>(id)]; }

  GamepadServer& server_;
  bool counted_ = false;
};

GamepadServer::GamepadServer(NetworkContext& context, Listener listener, Gamepad& gamepad,
                             int priority)
    : gamepad_(gamepad),
      tcp_(context, std::move(listener),
           {"gamepad", kMostClients, priority, [this, &context](const Socket& socket) {
              serve_client(socket, context.idle_timeout);
            }}) {}

void GamepadServer::serve_client(const Socket& socket, Duration idle_timeout) {
  probe_while_idle(socket, idle_timeout);
  Client client(*this);
  BufferedReader lines(socket, kLineLimit);
  while (const std::optional<std::string_view> line = lines.read_line()) {
    if (std::optional<GamepadEvent> event = parse_gamepad_line(*line)) {
      client.report(std::move(*event));
    } else if (!starts_with_command(*line)) {
      throw ProtocolError("it does not speak the gamepad's protocol");
    }
    if (!lines.buffered().empty()) yield();  // lets the program's handlers keep up
  }
}

}  // namespace sinew::hal::net

sinew::Address sinew::hal::attach_gamepad_network(Scheduler& scheduler, Robot& robot,
                                                  const NetworkOptions& network,
                                                  std::uint16_t port) {
  auto device = std::make_unique<net::GamepadNetwork>(scheduler, robot.gamepad(), network, port);
  const Address address = device->server.address();
  robot.attach(std::move(device));
  return address;
}
