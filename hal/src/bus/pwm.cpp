// Exports and drives a PWM channel through its sysfs attributes.
#include <fcntl.h>

#include <cstdio>
#include <sinew/cancel.hpp>
#include <sinew/hal/bus/pwm.hpp>

#include "bus/wait_for_file.hpp"

namespace sinew::hal {

PwmOutput::PwmOutput(const std::string& chip, unsigned channel)
    : folder_(chip + "/pwm" + std::to_string(channel)), enable_(open_channel(chip, channel)) {}

DeviceFile PwmOutput::open_channel(const std::string& chip, unsigned channel) {
  if (access(folder_.c_str(), F_OK) != 0) {
    worker_.call([&] { write_attribute(chip + "/export", channel); });
  }
  wait_for_file(enable_file(), W_OK);
  return {enable_file(), O_RDWR};
}

PwmOutput::~PwmOutput() {
  try {
    const Shield shield;
    disable();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sinew: a PWM output may still be on: %s\n", error.what());
  }
}

BusCall<void> PwmOutput::setting(Duration period, Duration width) {
  if (period <= Duration::zero() || width < Duration::zero() || width > period) {
    throw UsageError("a PWM period must be positive, and the pulse width from 0 to that period");
  }
  return worker_.calling([this, period, width] {
    // The kernel refuses any step that leaves the width above the period.
    const std::string period_file = folder_ + "/period";
    const std::int64_t before = read_number_attribute(period_file);
    if (period.count() > before) write_attribute(period_file, period.count());
    write_attribute(folder_ + "/duty_cycle", width.count());
    if (period.count() < before) write_attribute(period_file, period.count());
    write_attribute(enable_file(), 1);
  });
}

BusCall<void> PwmOutput::disabling() {
  return worker_.calling([this] {
    // A channel that has never had a period refuses every write to this file.
    if (enable_.read_text() != "0") enable_.write_text("0");
  });
}

}  // namespace sinew::hal
