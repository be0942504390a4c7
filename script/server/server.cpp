// Puts a Server together from its three TCP ports: control, telemetry and the gamepad's.
#include <sinew/hal/mail_network.hpp>
#include <sinew/hal/net/gamepad_server.hpp>
#include <sinew/hal/net/limits.hpp>
#include <sinew/serve/server.hpp>

#include "server/control_service.hpp"
#include "server/power_key.hpp"
#include "server/telemetry.hpp"

namespace sinew::serve {
namespace {

using net::TcpServer;

/// Telemetry waits for a device for the idle timeout divided by this, by default half a second.
/// Every working device answers sooner, and Studio's graphs should not stall on one that does not.
constexpr int kDeviceTimeoutDivisor = 10;

}  // namespace

// Members are destroyed in reverse order: first the ports with their clients, then the program, and
// last the log.
struct Server::Parts {
  Parts(Scheduler& scheduler, hal::Robot& served, const NetworkOptions& network,
        const ServerOptions& options)
      : robot(served), context(scheduler, network), control(context, robot, options) {
    // All the ports are opened before any program starts, so a server that fails to start has
    // moved nothing.
    Listener control_listener = context.listen(options.control_port);
    Listener telemetry_listener = context.listen(options.telemetry_port);
    std::optional<Listener> gamepad_listener;
    if (options.gamepad_port && robot.find<hal::Gamepad>() != nullptr) {
      gamepad_listener = context.listen(*options.gamepad_port);
    }
    if (!net::is_loopback(context.address) && context.allow_list.allows_everyone()) {
      context.log("warning: anyone who can reach this machine can run code on it; see --allow");
    }
    relay_mail();
    control.begin();
    if (auto* const keys = robot.find<hal::Keys>(); keys != nullptr && !options.power_off.empty()) {
      power_key.emplace(context.scheduler, TaskOptions{.name = "power key"},
                        [this, command = options.power_off,
                         events = keys->events().subscribe(hal::Interest::passive)] {
                          power_off_when_held(events, command, context.log);
                        });
    }

    const int usual = options.runner.program.priority;
    // The runner's priority, above the program's, so that no busy script thread delays a stop.
    const int urgent = std::min(usual + 2, kMaxPriority);
    control_port = std::make_unique<TcpServer>(
        context, std::move(control_listener),
        TcpServer::Service{"control", net::kMostClients, urgent,
                           std::bind_front(&ControlService::serve_client, &control)});
    telemetry_port = std::make_unique<TcpServer>(
        context, std::move(telemetry_listener),
        TcpServer::Service{"telemetry", net::kMostClients, usual,
                           std::bind_front(&Parts::report_telemetry, this)});
    if (!gamepad_listener) return;
    gamepad.emplace(context, std::move(*gamepad_listener), robot.gamepad(), usual);
  }

  void report_telemetry(Socket socket) {
    net::FramedConnection connection = context.connection(std::move(socket), net::kLineLimit);
    const Duration timeout = context.idle_timeout / kDeviceTimeoutDivisor;
    while (const auto request = connection.receive()) {
      connection.send(answer_telemetry(robot, *request, timeout));
    }
    connection.finish();
  }

  /// Forwards incoming mail, and the mail network's warnings, to the control port's clients.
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
  void relay(std::optional<net::BackgroundTask>& task, hal::Feed<Event>& feed, Send send) {
    task.emplace(context.scheduler, TaskOptions{.name = "mail relay"},
                 [send, events = feed.subscribe(hal::Interest::passive)]() mutable {
                   while (true) send(events.receive());
                 });
  }

  hal::Robot& robot;
  net::NetworkContext context;
  ControlService control;
  std::optional<net::BackgroundTask> power_key;
  std::optional<net::BackgroundTask> mail_relay;
  std::optional<net::BackgroundTask> notice_relay;
  std::unique_ptr<TcpServer> control_port;
  std::unique_ptr<TcpServer> telemetry_port;
  std::optional<net::GamepadServer> gamepad;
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
