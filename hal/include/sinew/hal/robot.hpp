// A robot's devices, by port.
#pragma once

#include <map>
#include <memory>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/motor.hpp>
#include <vector>

namespace sinew::hal {

/// Owns the devices. Once they are attached, any task or thread may call the other functions.
class Robot {
 public:
  Robot() = default;
  Robot(const Robot&) = delete;
  Robot& operator=(const Robot&) = delete;
  /// Stops the motors.
  ~Robot() { halt(); }

  /// Throws DeviceError if the device's port is taken.
  void attach(std::unique_ptr<Device> device);

  /// These throw DeviceError, which lists the ports that do have such a device.
  Motor& motor(std::string_view port) const { return get<Motor>(port); }
  Encoder& encoder(std::string_view port) const { return get<Encoder>(port); }
  Sensor& sensor(std::string_view port) const { return get<Sensor>(port); }

  template <std::derived_from<Device> Kind>
  Kind& get(std::string_view port) const {
    Kind* const device = find<Kind>(port);
    if (device == nullptr) throw DeviceError(explain_missing<Kind>(port));
    return *device;
  }

  /// Null if the port has no such device.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] Kind* find(std::string_view port) const noexcept {
    const auto found = devices_.find(port);
    return found != devices_.end() ? dynamic_cast<Kind*>(found->second.get()) : nullptr;
  }

  /// In order of port.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] std::vector<Kind*> all() const {
    std::vector<Kind*> found;
    for (const auto& [port, device] : devices_) {
      if (auto* const match = dynamic_cast<Kind*>(device.get())) found.push_back(match);
    }
    return found;
  }

  /// The message that get() throws.
  template <std::derived_from<Device> Kind>
  [[nodiscard]] std::string explain_missing(std::string_view port) const {
    const std::vector<Kind*> others = all<Kind>();
    return explain_missing(Kind::kKind, port, {others.begin(), others.end()});
  }

  /// Stops every motor, and has them ignore commands until release(). Never waits.
  void halt() noexcept;
  /// Makes the devices ready for the next program. Encoders keep their counts.
  void release() noexcept;

 private:
  static std::string explain_missing(std::string_view kind, std::string_view port,
                                     const std::vector<const Device*>& others);

  std::map<std::string, std::unique_ptr<Device>, std::less<>> devices_;
};

}  // namespace sinew::hal
