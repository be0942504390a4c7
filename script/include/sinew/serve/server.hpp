// A server that TRIK Studio and the gamepad application take for TRIK's own runtime.
// docs/robots/serve.md describes the protocols.
#pragma once

#include <memory>
#include <sinew/address.hpp>
#include <sinew/js/javascript.hpp>
#include <sinew/script/runner.hpp>
#include <sinew/serve/network.hpp>

namespace sinew::serve {

struct ServerOptions {
  /// A port of 0 takes any that is free. Studio can connect only to these two defaults.
  std::uint16_t control_port = 8888;
  std::uint16_t telemetry_port = 9000;
  /// Set it to nothing on a board where TRIK's own service has this port and feeds the gamepad's
  /// FIFO.
  std::optional<std::uint16_t> gamepad_port = 4444;

  /// The folder for uploads, which is created when first needed. It is also the sandbox's script
  /// folder.
  std::string scripts_folder = "sinew-scripts";
  /// Studio runs a program only if this matches the robot model that is chosen there.
  std::string config_version = "model-2015";

  script::RunnerOptions runner{};
  js::Options javascript{};

  /// While no program runs, the display lists the programs, and the keys start them.
  bool start_screen = false;
  /// Is called on a task every three seconds while the start screen waits for a key and no program
  /// runs. It is the time to give memory back.
  std::function<void()> on_idle{};
  /// A shell command that switches the controller off. If there is one, it is run when the Power
  /// key has been held for three seconds.
  std::string power_off{};
};

/// Serves from its construction to its destruction, which stops the program. If the scripts folder
/// has an `autorun.js`, that is the first program. For mail, attach_mail_network() beforehand.
class Server {
 public:
  /// The scheduler, which must keep real time, and the robot must outlive it. Throws
  /// std::invalid_argument for a bad address, and std::system_error if it cannot listen.
  Server(Scheduler& scheduler, hal::Robot& robot, const NetworkOptions& network,
         const ServerOptions& options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] const Address& control_address() const;
  [[nodiscard]] const Address& telemetry_address() const;
  /// Nothing if there is no `gamepad_port`, or the robot has no gamepad.
  [[nodiscard]] std::optional<Address> gamepad_address() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sinew::serve
