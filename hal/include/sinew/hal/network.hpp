// Who can reach a robot. TRIK's protocols have no authentication: whoever can connect can run code.
#pragma once

#include <sinew/address.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/scheduler.hpp>

namespace sinew::hal {

struct NetworkOptions {
  /// One of this machine's addresses, in digits. "0.0.0.0" is every IPv4 one, and "::" is all.
  std::string listen = "127.0.0.1";
  /// Each is "ADDRESS/PREFIX", or one address. If there are any, no one else may connect.
  std::vector<std::string> allow{};
  /// A connection is closed after so long without a byte. TRIK's peers speak every 3 s.
  /// Telemetry waits a tenth of this for a device.
  Duration silence = std::chrono::seconds(5);
  /// Gets remarks for the operator, a line at a time, on a helper thread. While it is slow, or for
  /// a line that repeats, some are left out.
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
