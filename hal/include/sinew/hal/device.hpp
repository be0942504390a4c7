// What everything on a robot's ports has in common.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace sinew::hal {

/// A device has failed, or a port lacks the device asked for. The message names the port.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Any task or thread may use a device. It must outlive its operations.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const std::string& port() const noexcept { return port_; }

  /// Stops whatever it moves, and ignores commands to move until release(). Never waits.
  virtual void halt() noexcept {}
  /// Makes it ready for the next program. Never waits.
  virtual void release() noexcept {}

 protected:
  explicit Device(std::string port) noexcept : port_(std::move(port)) {}

 private:
  std::string port_;
};

}  // namespace sinew::hal
