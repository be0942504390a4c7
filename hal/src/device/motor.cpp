// `mutex_` guards a motor's state and orders its writes. Nothing waits while holding it.
#include <algorithm>
#include <sinew/cancel.hpp>
#include <sinew/hal/motor.hpp>

namespace sinew::hal {

void Motor::set_power(int power) {
  throw_if_cancelled();
  command(power);
  const Shield shield;  // a bus call cannot be withdrawn
  flush();
}

int Motor::power() const noexcept {
  const std::lock_guard lock(mutex_);
  return power_;
}

Motor::Running Motor::running_for(int power, AnyDuration length) {
  throw_if_cancelled();
  return {*this, power, length};
}

void Motor::halt() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = true;
  apply(0);
}

void Motor::release() noexcept {
  const std::lock_guard lock(mutex_);
  halted_ = false;
}

std::uint64_t Motor::command(int power) noexcept {
  const std::lock_guard lock(mutex_);
  if (!halted_) apply(std::clamp(power, -kFullPower, kFullPower));
  return ++commands_;
}

void Motor::end_run(std::uint64_t command) noexcept {
  const std::lock_guard lock(mutex_);
  if (command == commands_) apply(0);
}

void Motor::apply(int power) noexcept {
  power_ = power;
  write(power);
}

}  // namespace sinew::hal
