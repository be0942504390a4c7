// The base class of everything on a robot's ports, and its errors. A port is the name by which a
// program asks for a device, such as "M1".
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace sinew::hal {

/// A device has failed, or a port lacks the device asked for. The message names the port.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The message of a failure, shared by all who wait on the device, or null. Each waiter throws a
/// DeviceError of its own, because ThreadSanitizer cannot follow an exception that threads share.
using Failure = std::shared_ptr<const std::string>;

/// The predicate of a wait that takes any reading or event.
struct AcceptAny {
  bool operator()(const auto& /*value*/) const noexcept { return true; }
};

/// Any task or thread may use a device. It must outlive its operations.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const std::string& port() const noexcept { return port_; }

  // A Robot calls these on all its devices. None of them waits.

  /// Ends whatever the device is doing. The next command starts it again.
  virtual void stop() noexcept {}
  /// Stops whatever it moves, and ignores commands to move until release().
  virtual void halt() noexcept {}
  /// Like halt(), but lets what moves nothing and ends by itself, such as speech, finish.
  virtual void wind_down() noexcept { halt(); }
  /// Undoes halt() and wind_down().
  virtual void release() noexcept {}
  /// Clears the state that a program has left in the device. It is called after stop().
  virtual void restore() noexcept {}

  /// The error that says "port NAME: cause".
  [[nodiscard]] DeviceError error(std::string_view cause) const {
    return DeviceError("port " + port_ + ": " + std::string(cause));
  }

 protected:
  explicit Device(std::string port) noexcept : port_(std::move(port)) {}

 private:
  std::string port_;
};

}  // namespace sinew::hal
