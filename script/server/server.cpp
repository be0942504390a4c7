#include <sinew/hal/mail_network.hpp>
#include <sinew/serve/server.hpp>

#include <sinew/hal/net/gamepad_server.hpp>
#include <sinew/hal/net/limits.hpp>
#include "server/control_service.hpp"
#include "server/telemetry.hpp"

namespace sinew::serve {
namespace {

/// By default that gives a device half a second. Every working one answers sooner, and Studio's
/// graphs should not stall on one that does not.
constexpr int kDeviceTimeoutDivisor = 10;

/// Every port is taken before a program starts, so that a server that fails has moved nothing.
struct Listeners {
  Listeners(const hal::net::NetworkContext& context, const hal::Robot& robot,
            const ServerOptions& options)
      : control(context.listen(options.control_port)),
        telemetry(context.listen(options.telemetry_port)) {
    if (options.gamepad_port && robot.find<hal::Gamepad>() != nullptr) {
      gamepad = context.listen(*options.gamepad_port);
    }
  }

  Listener control;
  Listener telemetry;
  std::optional<Listener> gamepad;
};

}  // namespace

// Members end in reverse: first the ports with their clients, then the program, and last the log.
struct Server::Parts {
  Parts(Scheduler& scheduler, hal::Robot& served, const NetworkOptions& network,
        const ServerOptions& options)
      : robot(served), context(scheduler, network), control(context, robot, options) {
    Listeners listeners(context, robot, options);
    if (!hal::net::is_loopback(context.address) && context.allow_list.allows_everyone()) {
      context.log("warning: anyone who can reach this machine can run code on it; see --allow");
    }
    relay_mail();
    control.autorun();

    const int usual = options.runner.program.priority;
    // Level with the runner and above the program, so that no busy thread delays a stop.
    const int urgent = std::min(usual + 2, kMaxPriority);
    control_port = open(std::move(listeners.control), "control", urgent,
                        [this](Socket socket) { control.serve_client(std::move(socket)); });
    telemetry_port = open(std::move(listeners.telemetry), "telemetry", usual,
                          [this](Socket socket) { report_telemetry(std::move(socket)); });
    if (!listeners.gamepad) return;
    gamepad.emplace(context, std::move(*listeners.gamepad), robot.gamepad(), usual);
  }

  std::unique_ptr<hal::net::TcpServer> open(Listener listener, const char* name, int priority,
                                            std::function<void(Socket)> serve_client) {
    return std::make_unique<hal::net::TcpServer>(
        context, std::move(listener),
        hal::net::TcpServer::Service{name, hal::net::kMostClients, priority,
                                     std::move(serve_client)});
  }

  void report_telemetry(Socket socket) {
    hal::net::FramedConnection connection =
        context.connection(std::move(socket), hal::net::kLineLimit);
    const Duration timeout = context.silence / kDeviceTimeoutDivisor;
    while (const auto request = connection.receive()) {
      connection.send(answer_telemetry(robot, *request, timeout));
    }
    connection.finish();
  }

  /// Studio shows the mail that arrives, and what the network has to say.
  void relay_mail() {
    if (auto* const mailbox = robot.find<hal::Mailbox>()) {
      relay(mail_relay, mailbox->arrivals(), [this](const hal::Mail& mail) {
        control.broadcaster().broadcast_mail("sender: " + std::to_string(mail.hull) +
                                             " contents: " + mail.text);
      });
    }
    if (auto* const network = robot.find<hal::MailNetwork>()) {
      relay(notice_relay, network->notices(),
            [this](const std::string& line) { control.broadcaster().broadcast_notice(line); });
    }
  }

  template <class Event, class Send>
  void relay(std::optional<hal::net::BackgroundTask>& task, hal::Feed<Event>& feed, Send send) {
    task.emplace(context.scheduler, TaskOptions{.name = "mail relay"},
                 [send, events = feed.subscribe(hal::Interest::passive)]() mutable {
                   while (true) send(events.receive());
                 });
  }

  hal::Robot& robot;
  hal::net::NetworkContext context;
  ControlService control;
  std::optional<hal::net::BackgroundTask> mail_relay;
  std::optional<hal::net::BackgroundTask> notice_relay;
  std::unique_ptr<hal::net::TcpServer> control_port;
  std::unique_ptr<hal::net::TcpServer> telemetry_port;
  std::optional<hal::net::GamepadServer> gamepad;
};

Server::Server(Scheduler& scheduler, hal::Robot& robot, const NetworkOptions& network,
               const ServerOptions& options)
    : parts_(std::make_unique<Parts>(scheduler, robot, network, options)) {}

Server::~Server() { parts_->control.request_stop(); }

const Address& Server::control_address() const { return parts_->control_port->address(); }

const Address& Server::telemetry_address() const { return parts_->telemetry_port->address(); }

std::optional<Address> Server::gamepad_address() const {
  if (!parts_->gamepad) return std::nullopt;
  return parts_->gamepad->address();
}

}  // namespace sinew::serve
