// The buses, threads and other resources that the board's devices share.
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
  /// The PWM period last sent for each motor, by its I2C command. Only the bus's worker uses it.
  std::map<std::uint8_t, int> periods{};
};

/// Passes the accelerometer's readings to the gyroscope, whose calibration needs them.
struct GravityRelay {
  std::mutex mutex;
  std::function<void(Axes)> listener;
};

/// The signal processor, which runs one camera daemon at a time.
struct Dsp {
  /// Held from a daemon's start until its stop script has ended.
  Mutex in_use;      // from a daemon's start to the end of its stop
  std::mutex mutex;  // guards `owner`
  /// The daemon that was started last, which the next one stops.
  Daemon* owner = nullptr;
};

/// It outlives every device of the board.
class BoardResources {
 public:
  explicit BoardResources(Coprocessor wiring) : coprocessor(std::move(wiring)) {}

  /// Opens each bus once. Throws std::system_error.
  I2cBus& i2c_bus(const std::string& path);
  I2cLink coprocessor_link() { return {i2c_bus(coprocessor.bus), coprocessor.address}; }

  Guardian guardian;
  Coprocessor coprocessor;
  GravityRelay gravity;
  Dsp dsp;
  /// Reads and writes sysfs. It is apart from the I2C worker so that a slow bus does not delay
  /// servos.
  BusWorker attributes;
  /// Runs the tasks that read streams. It is the board's own, so that keys and the heading stay
  /// current while a program computes, and while its scheduler shuts down.
  Scheduler readers{Options{.processors = 1}};

 private:
  std::mutex buses_mutex_;
  std::map<std::string, I2cBus> buses_;
};

}  // namespace sinew::hal::trik
