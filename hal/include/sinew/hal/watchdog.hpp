// Stopping the motors of a program that has hung.
#pragma once

#include <memory>
#include <sinew/clock.hpp>

namespace sinew::hal {

class Robot;

/// Halts a robot unless it is fed at least once in each period. In real time it watches from a
/// thread of its own, so it needs nothing of the scheduler. The robot must outlive it.
class [[nodiscard]] Watchdog {
 public:
  /// Throws DeviceError unless the period is positive, or if the caller has a real-time priority
  /// and the next above it is not allowed.
  Watchdog(Robot& robot, AnyDuration period);
  Watchdog(Watchdog&&) noexcept;
  Watchdog& operator=(Watchdog&&) noexcept;
  /// Stops watching. It does not release a robot that it has halted.
  ~Watchdog();

  /// Never waits, and any thread may call it. Throws DeviceError if it comes too late. The robot
  /// is then halted again in each period, for as long as this exists.
  void feed();
  [[nodiscard]] bool tripped() const;

 private:
  class Watch;
  std::unique_ptr<Watch> watch_;
};

}  // namespace sinew::hal
