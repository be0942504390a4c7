// A motor that is driven by power.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <sinew/hal/device.hpp>
#include <sinew/sleep.hpp>
#include <string_view>

namespace sinew::hal {

/// Power is in percent, from -100 to 100, and is clamped to that. The latest command wins.
class Motor : public Device {
  struct StopRun {
    std::uint64_t command;
    void operator()(Motor* motor) const noexcept { motor->end_run(command); }
  };

 public:
  static constexpr std::string_view kKind = "motor";
  static constexpr int kFullPower = 100;

  /// Waits for one bus call. A caller that has been cancelled gets Cancelled and changes nothing.
  void set_power(int power);
  /// Never waits, so it suits destructors.
  void stop() noexcept { command(0); }
  [[nodiscard]] int power() const noexcept;

  /// The motor runs from the making of this until it wins, loses or is destroyed. It then stops,
  /// unless it has had a later command.
  class [[nodiscard]] Running final : public Sleeping {
   public:
    void abandon() noexcept override { run_.reset(); }
    void result() noexcept { run_.reset(); }

   private:
    friend Motor;
    Running(Motor& motor, int power, AnyDuration length)
        : Sleeping(later(now(), length)), run_(&motor, StopRun{motor.command(power)}) {}

    std::unique_ptr<Motor, StopRun> run_;
  };

  /// Runs the motor for `length` and stops it, also if the caller is cancelled or times out.
  void run_for(int power, AnyDuration length) { wait(running_for(power, length)); }
  Running running_for(int power, AnyDuration length);

  void halt() noexcept final;
  void release() noexcept final;

 protected:
  using Device::Device;

  /// Sends a power on its way, without waiting. Calls never overlap.
  virtual void write(int power) noexcept = 0;
  /// Waits until what was written has reached the motor. Throws DeviceError if it could not.
  virtual void flush() = 0;

 private:
  /// Returns the command's number.
  std::uint64_t command(int power) noexcept;
  void end_run(std::uint64_t command) noexcept;
  void apply(int power) noexcept;

  mutable std::mutex mutex_;  // held across write(), so no command can land after a halt
  std::uint64_t commands_ = 0;
  int power_ = 0;
  bool halted_ = false;
};

}  // namespace sinew::hal
