// `mutex_` guards an actuator's state and orders its writes. Nothing waits while holding it. Every
// command, and every halt, takes the next number; whatever is to happen to a command later (the end
// of a run or of a brake) happens only while its number is still the latest.
#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/hal/motor.hpp>
#include <sinew/options.hpp>
#include <sinew/task_listener.hpp>

namespace sinew::hal {
namespace {

int clamp_power(int power) { return std::clamp(power, -Motor::kFullPower, Motor::kFullPower); }

}  // namespace

void Actuator::halt() noexcept {
  const std::lock_guard lock(mutex_);
  apply({});
  halted_ = true;
}

void Actuator::release() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = false;
}

void Actuator::restore() noexcept {
  const std::lock_guard lock(mutex_);
  if (period_ == first_period_) return;
  write_period(first_period_);  // which is in range, as the device began with it
  period_ = first_period_;
}

void Actuator::set_period(int period) {
  if (period <= 0) throw error("the period must be positive");
  throw_if_cancelled();
  {
    const std::lock_guard lock(mutex_);
    write_period(period);
    period_ = period;
  }
  settle();
}

void Actuator::send(std::string_view verb, Order order) {
  const Activity activity(verb, port());
  throw_if_cancelled();
  command(order);
  settle();
}

void Actuator::settle() {
  const Shield shield;  // a bus call cannot be withdrawn
  flush();
}

std::uint64_t Actuator::command(Order order) noexcept {
  const std::lock_guard lock(mutex_);
  return apply(order);
}

void Actuator::expire(std::uint64_t command) noexcept {
  const std::lock_guard lock(mutex_);
  if (command == commands_) apply({});
}

std::uint64_t Actuator::apply(Order order) noexcept {
  // Off always goes through: an earlier one may have failed on the bus.
  if (!halted_ || order.kind == Order::off) {
    value_ = order.value;
    execute(order);
  }
  return ++commands_;
}

int Actuator::value() const noexcept {
  const std::lock_guard lock(mutex_);
  return value_;
}

void Motor::set_power(int power) { send("set_power", {Order::set, clamp_power(power)}); }

void Motor::set_raw_power(int power) {
  send("set_raw_power", {Order::set_raw, clamp_power(power)});
}

void Motor::brake(AnyDuration length) {
  const Activity activity("brake", port());
  throw_if_cancelled();
  {
    // The old timer is destroyed after the mutex is released, because its destructor waits for a
    // callback that may need the mutex.
    auto timer = std::make_unique<Timer>([this] { end_brake(); }, kMaxPriority);
    const std::lock_guard lock(mutex_);
    brake_timer_.swap(timer);
    brake_command_ = apply({Order::brake});
    brake_end_ = later(now(), length);
    brake_timer_->start_at(brake_end_);
  }
  settle();
}

void Motor::end_brake() noexcept {
  const std::lock_guard lock(mutex_);
  // Checking the time rejects a callback that was already running when a later brake replaced the
  // timer.
  if (brake_command_ == commands_ && !halted_ && now() >= brake_end_) apply({});
}

void Motor::run_for(int power, AnyDuration length) {
  const Activity activity("run_for", port());
  Running run = running_for(power, length);
  settle();
  wait(run);
}

Motor::Running Motor::running_for(int power, AnyDuration length) {
  throw_if_cancelled();
  return {*this, command({Order::set, clamp_power(power)}), length};
}

void Motor::fail(std::string_view cause) {
  Failure failure = std::make_shared<const std::string>(error(cause).what());
  Wakeups wakeups;
  const std::lock_guard lock(mutex_);
  failure_ = std::move(failure);
  failed_command_ = commands_;
  if (awaited_run_ != nullptr) awaited_run_->retry(wakeups);
}

bool Motor::Running::attempt() {
  const std::lock_guard lock(motor_->mutex_);
  if (motor_->failed_command_ == command()) failure_ = motor_->failure_;
  return failure_ || now() >= end_;
}

bool Motor::Running::enlist() noexcept {
  {
    const std::lock_guard lock(motor_->mutex_);
    if (motor_->failed_command_ == command()) return false;
    if (motor_->commands_ == command()) motor_->awaited_run_ = this;
  }
  set_timer(end_);
  return true;
}

void Motor::Running::withdraw() noexcept {
  clear_timer();
  const std::lock_guard lock(motor_->mutex_);
  if (motor_->awaited_run_ == this) motor_->awaited_run_ = nullptr;
}

void Motor::Running::result() {
  run_.reset();
  if (failure_) throw DeviceError(*failure_);
  motor_->settle();
}

void Motor::execute(Order order) noexcept {
  if (order.kind == Order::brake) return write_brake();
  if (order.kind == Order::set_raw) return write_raw(order.value);
  write(order.value);
}

void Servo::set_position(int position) {
  send("set_position", {Order::set, std::max(range_.min, std::min(position, range_.max))});
}

void Servo::execute(Order order) noexcept {
  if (order.kind == Order::off) return write_off();
  write(order.value);
}

}  // namespace sinew::hal
