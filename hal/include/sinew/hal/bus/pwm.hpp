// PWM outputs, through /sys/class/pwm.
#pragma once

#include <sinew/hal/bus/device_file.hpp>
#include <sinew/hal/bus/worker.hpp>
#include <string>

namespace sinew::hal {

/// One channel, with a worker of its own, since a chip may be behind I2C. Any task or thread may
/// use it. Failures throw std::system_error.
class PwmOutput {
 public:
  /// `chip` is a folder such as /sys/class/pwm/pwmchip0. Exports the channel if need be, and waits
  /// until it can be written.
  PwmOutput(const std::string& chip, unsigned channel);
  /// Disables the output. To have that happen after a crash too, give enable_file() to a Guardian.
  ~PwmOutput();

  /// Starts or changes the pulses. Throws UsageError unless 0 <= `width` <= `period`, and `period`
  /// is positive.
  void set(Duration period, Duration width) { wait(setting(period, width)); }
  BusCall<void> setting(Duration period, Duration width);

  void disable() { wait(disabling()); }
  BusCall<void> disabling();

  [[nodiscard]] std::string enable_file() const { return folder_ + "/enable"; }

 private:
  DeviceFile open_channel(const std::string& chip, unsigned channel);

  std::string folder_;
  BusWorker worker_;
  DeviceFile enable_;  // kept open, so that disabling needs no free descriptor
};

}  // namespace sinew::hal
