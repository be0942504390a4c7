// Things that move: power motors and servos.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <sinew/hal/device.hpp>
#include <sinew/sleep.hpp>
#include <sinew/timed_operation.hpp>
#include <sinew/timer.hpp>

namespace sinew::hal {

/// The base of Motor and Servo. The latest command wins. A command waits for one bus call; a caller
/// that has been cancelled gets Cancelled and changes nothing.
class Actuator : public Device {
 public:
  /// Takes the power away.
  void power_off() { send("power_off", {}); }
  /// The same without waiting, so it suits destructors.
  void stop() noexcept final { command({}); }

  void halt() noexcept final;
  void release() noexcept final;
  /// Undoes set_period().
  void restore() noexcept override;

  /// The period of its pulses, in the board's unit: timer counts for a motor and microseconds for a
  /// servo. Throws DeviceError unless it is positive.
  void set_period(int period);
  [[nodiscard]] int period() const noexcept { return period_; }

 protected:
  Actuator(std::string port, int period) noexcept
      : Device(std::move(port)), period_(period), first_period_(period) {}

  /// Waits until what was written has reached the device. Throws DeviceError if it could not.
  virtual void flush() = 0;
  /// Starts sending a new period, without waiting. Throws DeviceError if it is out of range.
  virtual void write_period(int /*period*/) {}

 private:
  friend class Motor;
  friend class Servo;

  /// One command to the hardware.
  struct Order {
    enum Kind : std::uint8_t { off, set, set_raw, brake } kind = off;
    int value = 0;
  };

  virtual void execute(Order order) noexcept = 0;

  void send(std::string_view verb, Order order);
  /// Calls flush(), shielded from cancellation.
  void settle();
  /// Applies an order without waiting, and returns its sequence number.
  std::uint64_t command(Order order) noexcept;
  /// Takes the power away, unless there has been a command since this one.
  void expire(std::uint64_t command) noexcept;
  /// With `mutex_` held.
  std::uint64_t apply(Order order) noexcept;
  [[nodiscard]] int value() const noexcept;

  mutable std::mutex mutex_;  // held across writes, so no command can land after a halt
  std::uint64_t commands_ = 0;
  int value_ = 0;
  bool halted_ = false;
  std::atomic<int> period_;
  const int first_period_;
};

/// Power is in percent of full speed, from -100 to 100, and is clamped to that.
///
/// A derived class that is not attached to a Robot calls halt() in its destructor.
class Motor : public Actuator {
  struct StopRun {
    std::uint64_t command;
    void operator()(Motor* motor) const noexcept { motor->expire(command); }
  };

 public:
  static constexpr std::string_view kKind = "motor";
  static constexpr int kFullPower = 100;
  /// TRIK's defaults.
  static constexpr Duration kBrakeTime = std::chrono::milliseconds(500);
  static constexpr int kPeriod = 4096;

  void set_power(int power);
  /// In percent of the supply, without the curve that makes speed proportional to power.
  void set_raw_power(int power);
  /// As it was last set, also if a suspension of the program has stopped it; 0 while braking.
  [[nodiscard]] int power() const noexcept { return value(); }

  /// Holds the shaft, and returns. After `length` it lets go, unless it has had a later command.
  void brake(AnyDuration length = kBrakeTime);
  /// Holds the shaft until the next command.
  void hold() { send("hold", {Order::brake}); }

  /// The motor runs from the making of this until it wins, loses or is destroyed. It then stops,
  /// unless it has had a later command. It wins early if its command cannot reach the motor.
  class [[nodiscard]] Running final : public TimedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    void withdraw() noexcept override;
    void abandon() noexcept override { run_.reset(); }
    /// Waits for the stop's bus call. Throws DeviceError if that or the start has failed.
    void result();
    Awaited awaited() const noexcept override {
      return {.action = "for the run of", .name = motor_->port(), .needs_nobody = true};
    }

   private:
    friend Motor;
    Running(Motor& motor, std::uint64_t command, AnyDuration length)
        : motor_(&motor), run_(&motor, StopRun{command}), end_(later(now(), length)) {}

    void fire(Wakeups& wakeups) noexcept override { retry(wakeups); }
    [[nodiscard]] std::uint64_t command() const noexcept { return run_.get_deleter().command; }

    Motor* motor_;
    std::unique_ptr<Motor, StopRun> run_;
    TimePoint end_;
    Failure failure_;
  };

  /// Runs the motor for `length` and stops it, also if the caller is cancelled or times out. Throws
  /// DeviceError if the motor could not be reached.
  void run_for(int power, AnyDuration length);
  Running running_for(int power, AnyDuration length);

 protected:
  explicit Motor(std::string port, int period = kPeriod) noexcept
      : Actuator(std::move(port), period) {}

  /// These send a command on its way, without waiting. Calls never overlap. Power 0 is off.
  virtual void write(int power) noexcept = 0;
  virtual void write_raw(int power) noexcept { write(power); }
  virtual void write_brake() noexcept { write(0); }
  /// Says that the latest write has not reached the motor, which ends a run with DeviceError. Any
  /// thread may call it, but not from inside a write.
  void fail(std::string_view cause);

 private:
  void execute(Order order) noexcept final;
  void end_brake() noexcept;

  std::uint64_t brake_command_ = 0;  // these are under `mutex_`
  TimePoint brake_end_;
  std::unique_ptr<Timer> brake_timer_;  // on the scheduler of whoever braked last
  std::uint64_t failed_command_ = 0;
  Failure failure_;
  Running* awaited_run_ = nullptr;  // the last to enlist while its command was the latest
};

/// Holds a position, which for a servo that turns without end is a speed.
class Servo : public Actuator {
 public:
  static constexpr std::string_view kKind = "servo";
  /// Hobby servos expect 50 pulses a second.
  static constexpr int kPeriod = 20'000;

  /// Degrees or percent, depending on the servo.
  struct Range {
    int min = -90;
    int max = 90;
  };

  /// Clamped to range(). It returns once the command is sent, not once the servo has moved.
  void set_position(int position);
  /// Not clamped to range().
  void set_raw_position(int position) { send("set_position", {Order::set_raw, position}); }
  /// As it was last set; 0 while it is off.
  [[nodiscard]] int position() const noexcept { return value(); }
  [[nodiscard]] Range range() const noexcept { return range_; }
  /// The length of the pulses that stand for position(). Zero for a servo that is only simulated.
  [[nodiscard]] virtual Duration pulse() const noexcept { return {}; }

 protected:
  Servo(std::string port, Range range, int period = kPeriod) noexcept
      : Actuator(std::move(port), period), range_(range) {}

  /// These send a command on its way, without waiting. Calls never overlap.
  virtual void write(int position) noexcept = 0;
  virtual void write_off() noexcept = 0;

 private:
  void execute(Order order) noexcept final;

  Range range_;
};

}  // namespace sinew::hal
