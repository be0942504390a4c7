// Named pipes, through which daemons take commands and give readings.
#pragma once

#include <sinew/descriptor.hpp>

namespace sinew::hal {

/// Holds both ends of the pipe, so opening never waits for the other program, and that may come and
/// go without ending the stream. It reads and writes as any Descriptor does. A pipe that may only
/// be read is opened for that alone, and a terminal is put in raw mode.
class Fifo : public Descriptor {
 public:
  /// Throws std::system_error if it cannot be opened, or is an ordinary file.
  explicit Fifo(const std::string& path);
};

}  // namespace sinew::hal
