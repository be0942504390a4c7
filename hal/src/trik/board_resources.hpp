// What the board's devices share.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <sinew/hal/bus/guardian.hpp>
#include <sinew/hal/bus/i2c.hpp>
#include <sinew/hal/imu.hpp>
#include <sinew/mutex.hpp>
#include <sinew/scheduler.hpp>

namespace sinew::hal::trik {

class Daemon;

/// The microcontroller that runs the motors, the encoders and the analog inputs.
struct Coprocessor {
  std::string bus;
  int address;
  /// The period last sent for each motor command. It belongs to the bus's worker.
  std::map<std::uint8_t, int> periods{};
};

/// Takes the accelerometer's readings to the gyroscope, whose calibration needs them.
struct GravityLink {
  std::mutex mutex;
  std::function<void(Axes)> listener;
};

/// The signal processor, which runs one camera daemon at a time.
struct Dsp {
  Mutex in_use;      // from a daemon's start to the end of its stop
  std::mutex mutex;  // guards `claimant`
  Daemon* claimant = nullptr;
};

/// Outlives every device.
class Parts {
 public:
  explicit Parts(Coprocessor wiring) : coprocessor(std::move(wiring)) {}

  /// Opens each bus once. Throws std::system_error.
  I2cBus& i2c_bus(const std::string& path);
  I2cLink coprocessor_link() { return {i2c_bus(coprocessor.bus), coprocessor.address}; }

  Guardian guardian;
  Coprocessor coprocessor;
  GravityLink gravity;
  Dsp dsp;
  /// For sysfs, so that a slow I2C bus does not hold up the servos.
  BusWorker attributes;
  /// Runs the tasks that read streams. It is the board's own, so that keys and the heading stay
  /// current while a program computes, and while its scheduler shuts down.
  Scheduler readers{Options{.processors = 1}};

 private:
  std::mutex buses_mutex_;
  std::map<std::string, I2cBus> buses_;
};

}  // namespace sinew::hal::trik
