// An open file under /dev or /sys, for the calls that a bus's worker makes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace sinew::hal {

/// Its calls block the thread. They throw std::system_error, which names the file and the call.
class DeviceFile {
 public:
  /// `flags` are open()'s. The file is closed on exec, and never becomes a controlling terminal.
  DeviceFile(std::string path, int flags);
  /// Takes over a descriptor, and calls it `name` in errors.
  DeviceFile(int descriptor, std::string name) noexcept
      : path_(std::move(name)), descriptor_(descriptor) {}
  DeviceFile(DeviceFile&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(other.release()) {}
  DeviceFile& operator=(DeviceFile&&) = delete;
  ~DeviceFile();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] int get() const noexcept { return descriptor_; }
  [[nodiscard]] int release() noexcept { return std::exchange(descriptor_, -1); }

  /// ioctl(), which it repeats if a signal interrupts it.
  int control(unsigned long request, void* argument, std::string_view what) const;
  /// As read_attribute() and write_attribute(), but they need no free descriptor.
  [[nodiscard]] std::string read_text() const;
  void write_text(std::string_view text) const;
  /// Throws "PATH: WHAT: the error's text".
  [[noreturn]] void fail(std::string_view what, int error) const;

 private:
  std::string path_;
  int descriptor_;
};

/// The text of a sysfs attribute, without the white space at its end.
[[nodiscard]] std::string read_attribute(const std::string& path);
/// The same, which must be a decimal number.
[[nodiscard]] std::int64_t read_number_attribute(const std::string& path);
void write_attribute(const std::string& path, std::string_view text);
void write_attribute(const std::string& path, std::int64_t number);

}  // namespace sinew::hal
