// Puts a robot on the network: where it listens, who may connect, and the gamepad's port. Mail is
// in mail_network.hpp.
//
// TRIK's protocols have no authentication. Whoever can connect can drive the robot, and through
// Studio's server run code on it.
#pragma once

#include <sinew/address.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scheduler.hpp>

namespace sinew::hal {

struct NetworkOptions {
  /// The local address to listen on, in numeric form. "0.0.0.0" is every IPv4 address of this
  /// machine, and "::" is every address.
  std::string listen = "127.0.0.1";
  /// The hosts that may connect, each as "ADDRESS/PREFIX" or one address. If empty, all may.
  std::vector<std::string> allow{};
  /// The idle timeout: a connection that brings no byte for this long is closed. TRIK's peers send
  /// a keep-alive every 3 s. Telemetry waits a tenth of this for a device's reading.
  Duration silence = std::chrono::seconds(5);
  /// Receives messages for the operator, a line at a time, on a thread of the blocking pool. Lines
  /// are dropped while it is too slow to keep up, and a line that repeats is not passed every time.
  std::function<void(std::string_view)> log{};
};

/// Feeds the robot's Gamepad from TRIK's gamepad application for as long as the robot lasts, and
/// returns the address that it listens on. A `port` of 0 takes any that is free. The tasks run on
/// `scheduler`, which must keep real time and outlive the robot. A serve::Server does this itself.
///
/// Throws std::invalid_argument for a bad address, std::system_error if it cannot listen, and
/// DeviceError if the robot has no gamepad.
Address attach_gamepad_network(Scheduler& scheduler, Robot& robot, const NetworkOptions& network,
                               std::uint16_t port = 4444);

}  // namespace sinew::hal
