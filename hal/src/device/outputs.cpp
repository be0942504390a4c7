// The LED's state, which is the same on the board and in the simulator.
#include <sinew/hal/outputs.hpp>

namespace sinew::hal {

void Led::set(Light light) {
  const std::lock_guard lock(mutex_);
  write(light);
  light_ = light;
}

Led::Light Led::light() const {
  const std::lock_guard lock(mutex_);
  return light_;
}

void Led::restore() noexcept {
  try {
    set(Light::green);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): its next user is told
  }
}

}  // namespace sinew::hal
