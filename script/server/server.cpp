#include <sinew/script/mail_network.hpp>
#include <sinew/serve/server.hpp>

#include "serve/control.hpp"
#include "serve/gamepad.hpp"
#include "serve/limits.hpp"
#include "serve/telemetry.hpp"

namespace sinew::serve {
namespace {

/// By default that gives a device half a second. Every working one answers sooner, and Studio's
/// graphs should not stall on one that does not.
constexpr int kReadsInASilence = 10;

/// Every port is taken before a program starts, so that a server that fails has moved nothing.
struct Listeners {
  Listeners(const Site& site, const hal::Robot& robot, const ServerOptions& options)
      : control(site.listen(options.control_port)), telemetry(site.listen(options.telemetry_port)) {
    if (options.gamepad_port && robot.find<hal::Gamepad>() != nullptr) {
      gamepad = site.listen(*options.gamepad_port);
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
      : robot(served), site(scheduler, network), control(site, robot, options) {
    Listeners listeners(site, robot, options);
    if (!is_loopback(site.address) && site.access.admits_everyone()) {
      site.log("warning: anyone who can reach this machine can run code on it; see --allow");
    }
    relay_mail();
    control.autorun();

    const int usual = options.runner.program.priority;
    // Level with the runner and above the program, so that no busy thread delays a stop.
    const int urgent = std::min(usual + 2, kMaxPriority);
    control_port = open(std::move(listeners.control), "control", urgent,
                        [this](Socket socket) { control.talk(std::move(socket)); });
    telemetry_port = open(std::move(listeners.telemetry), "telemetry", usual,
                          [this](Socket socket) { report_telemetry(std::move(socket)); });
    if (!listeners.gamepad) return;
    GamepadInput& input = gamepad.emplace(robot.gamepad());
    gamepad_port = open(std::move(*listeners.gamepad), "gamepad", usual,
                        [this, &input](const Socket& socket) { input.talk(socket, site.silence); });
  }

  std::unique_ptr<Port> open(Listener listener, const char* name, int priority,
                             std::function<void(Socket)> talk) {
    return std::make_unique<Port>(site, std::move(listener),
                                  Port::Service{name, kMostClients, priority, std::move(talk)});
  }

  void report_telemetry(Socket socket) {
    Link link = site.link(std::move(socket), kLineLimit);
    const Duration patience = site.silence / kReadsInASilence;
    while (const auto request = link.receive()) {
      link.send(answer_telemetry(robot, *request, patience));
    }
    link.finish();
  }

  /// Studio shows the mail that arrives, and what the network has to say.
  void relay_mail() {
    if (auto* const mailbox = robot.find<hal::Mailbox>()) {
      relay(mail_relay, mailbox->arrivals(), [this](const hal::Mail& mail) {
        control.audience().tell_mail("sender: " + std::to_string(mail.hull) +
                                     " contents: " + mail.text);
      });
    }
    if (auto* const network = robot.find<script::MailNetwork>()) {
      relay(notice_relay, network->notices(),
            [this](const std::string& line) { control.audience().tell_remark(line); });
    }
  }

  template <class Event, class Tell>
  void relay(std::optional<Background>& task, hal::Feed<Event>& feed, Tell tell) {
    task.emplace(site.scheduler, TaskOptions{.name = "mail relay"},
                 [tell, events = feed.subscribe(hal::Interest::passive)]() mutable {
                   while (true) tell(events.receive());
                 });
  }

  hal::Robot& robot;
  Site site;
  Control control;
  std::optional<GamepadInput> gamepad;
  std::optional<Background> mail_relay;
  std::optional<Background> notice_relay;
  std::unique_ptr<Port> control_port;
  std::unique_ptr<Port> telemetry_port;
  std::unique_ptr<Port> gamepad_port;
};

Server::Server(Scheduler& scheduler, hal::Robot& robot, const NetworkOptions& network,
               const ServerOptions& options)
    : parts_(std::make_unique<Parts>(scheduler, robot, network, options)) {}

Server::~Server() { parts_->control.request_stop(); }

const Address& Server::control_address() const { return parts_->control_port->address(); }

const Address& Server::telemetry_address() const { return parts_->telemetry_port->address(); }

std::optional<Address> Server::gamepad_address() const {
  if (!parts_->gamepad_port) return std::nullopt;
  return parts_->gamepad_port->address();
}

}  // namespace sinew::serve
