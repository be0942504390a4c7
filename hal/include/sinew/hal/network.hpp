// Who can reach a robot. TRIK's protocols have no authentication: whoever can connect can run code.
#pragma once

#include <functional>
#include <sinew/clock.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::serve {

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

}  // namespace sinew::serve
