#include <sinew/hal/robot.hpp>

namespace sinew::hal {

void Robot::attach(std::unique_ptr<Device> device) {
  std::unique_ptr<Device>& slot = devices_[device->port()];
  if (slot) throw DeviceError("port " + device->port() + " already has a device");
  slot = std::move(device);
}

void Robot::halt() noexcept {
  for (const auto& [port, device] : devices_) device->halt();
}

void Robot::release() noexcept {
  for (const auto& [port, device] : devices_) device->release();
}

std::string Robot::explain_missing(std::string_view kind, std::string_view port,
                                   const std::vector<const Device*>& others) {
  std::string text = "no " + std::string(kind) + " is configured on port \"" + std::string(port);
  if (others.empty()) return text + "\", or on any other";
  text += "\"; the " + std::string(kind) + " ports are ";
  for (const Device* const device : others) {
    if (device != others.front()) text += ", ";
    text += device->port();
  }
  return text;
}

}  // namespace sinew::hal
