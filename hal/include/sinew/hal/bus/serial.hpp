// Serial lines, such as /dev/ttyS1 and /dev/ttyUSB0.
#pragma once

#include <cstdint>
#include <sinew/descriptor.hpp>

namespace sinew::hal {

struct SerialOptions {
  enum class Parity : std::uint8_t { none, even, odd };

  /// One of the standard speeds, from 300 to 4,000,000.
  int baud = 115'200;
  /// 5 to 8.
  int data_bits = 8;
  Parity parity = Parity::none;
  /// 1 or 2.
  int stop_bits = 1;
  /// RTS and CTS.
  bool flow_control = false;
};

/// A terminal in raw mode: every byte passes unchanged. It reads and writes as any Descriptor does,
/// and a BufferedReader gives its lines. Once it is unplugged, a read gives 0 or throws.
class SerialPort : public Descriptor {
 public:
  /// Drops whatever arrived before. Throws UsageError for options that make no sense, and
  /// std::system_error if it cannot be opened or cannot take them.
  explicit SerialPort(const std::string& path, const SerialOptions& options = {});
};

}  // namespace sinew::hal
