// Stops motors when this process cannot: after a crash, a kill or a suspension.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace sinew::hal {

/// A small separate process that is given a list of writes which stop the hardware. It makes them
/// when this process ends, whether by exit, a crash or `kill -9`, and each time that this process
/// is suspended. It never undoes them.
///
/// Its executable is embedded in the library. It has its own name and session, and is not a child
/// of this process, so neither Ctrl-C nor killing by name, group or tree ends it. Only SIGKILL
/// does, and then it is restarted.
///
/// Any task or thread may use it. Failures throw std::system_error.
class Guardian {
 public:
  Guardian();
  /// Has the guardian make its writes now, and waits until it has. In the child of a fork it does
  /// nothing.
  ~Guardian();

  /// Each of these adds a write, and returns once the guardian has the file open. Writes are made
  /// in the order of adding, and those that fail are retried for a second. A duplicate is not added
  /// again.
  void write_smbus_byte(const std::string& bus, int address, std::uint8_t command,
                        std::uint8_t value);
  void write_attribute(const std::string& path, std::int64_t number);

  /// The guardian's process id, or 0 while it cannot be restarted.
  [[nodiscard]] int process_id() const;

 private:
  class Supervisor;
  std::unique_ptr<Supervisor> supervisor_;
};

}  // namespace sinew::hal
