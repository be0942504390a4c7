// What everything on a robot's ports has in common.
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

/// The message of a failure that many may wait on, or null. Each throws a DeviceError of its own,
/// as ThreadSanitizer cannot follow an exception that threads share.
using Failure = std::shared_ptr<const std::string>;

/// Any task or thread may use a device. It must outlive its operations.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const std::string& port() const noexcept { return port_; }

  // A Robot calls these on all its devices. None of them waits.

  /// Ends whatever it is doing, until it is next used.
  virtual void stop() noexcept {}
  /// Stops whatever it moves, and ignores commands to move until release().
  virtual void halt() noexcept {}
  /// The same, but lets what moves nothing and ends by itself, such as speech, go on to its end.
  virtual void wind_down() noexcept { halt(); }
  /// Undoes both.
  virtual void release() noexcept {}
  /// Forgets what a program has left in it. It has been stopped before.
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
