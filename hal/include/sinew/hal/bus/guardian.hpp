// Stopping hardware when this process cannot.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace sinew::hal {

/// A small process that makes the writes that it was given when this one ends, by a crash or
/// `kill -9` as much as by exit, and each time that this one is suspended. It undoes none of them.
///
/// It is a program of its own, carried inside the library, with its own name and session, and is no
/// child of this process: so neither Ctrl-C, nor killing by name, group or tree, takes it along. No
/// signal but SIGKILL ends it, and then another takes its place.
///
/// Any task or thread may use it. Failures throw std::system_error.
class Guardian {
 public:
  Guardian();
  /// Has it make the writes now, and waits until it has. In the child of a fork it does nothing.
  ~Guardian();

  /// These return once it has the file open. It makes the writes in this order, and repeats those
  /// that fail for a second. A write that it already has is not added again.
  void write_smbus_byte(const std::string& bus, int address, std::uint8_t command,
                        std::uint8_t value);
  void write_attribute(const std::string& path, std::int64_t number);

  /// 0 while a replacement cannot be started.
  [[nodiscard]] int process_id() const;

 private:
  class Keeper;
  std::unique_ptr<Keeper> keeper_;
};

}  // namespace sinew::hal
