// The devices that the MSP430 coprocessor runs, over I2C: power motors, encoders, analog inputs and
// the battery.
#include <algorithm>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/motor.hpp>

#include "trik/command_slot.hpp"
#include "trik/factories.hpp"
#include "trik/filter.hpp"
#include "trik/sampled.hpp"

namespace sinew::hal::trik {
namespace {

/// The value of a power command that makes the coprocessor brake.
constexpr int kBrake = 127;
/// A motor's I2C command for the period is its command for the power, less this.
constexpr int kPeriodCommandOffset = 4;
constexpr std::uint8_t kBatteryCommand = 0x26;
constexpr int kLargestAnalogReading = 1023;

std::uint8_t command_of(const Settings& settings, int lowest = 0) {
  return static_cast<std::uint8_t>(settings.integer("i2cCommandNumber", lowest, UINT8_MAX));
}

/// The wiring reverses motors and encoders, so it is the ports not marked `invert` that are
/// negated.
int sign_of(const Settings& settings) { return settings.flag("invert") ? 1 : -1; }

int read_analog(const I2cLink& link, std::uint8_t command) {
  const int raw = link.read_word(command);
  if (raw > kLargestAnalogReading) {
    throw std::runtime_error("the 10-bit converter answered " + std::to_string(raw));
  }
  return raw;
}

struct MotorConfig {
  std::string port;
  std::uint8_t command;
  int sign;
  int period;
  PowerCurve curve;
};

class BoardMotor final : public Motor {
 public:
  BoardMotor(const MotorConfig& config, BoardResources& board)
      : Motor(config.port, config.period),
        config_(config),
        link_(board.coprocessor_link()),
        coprocessor_(board.coprocessor),
        wanted_period_(config.period),
        command_slot_(
            *this, link_.worker(), [this](std::int64_t power) { transmit(power); },
            [this](std::string_view cause) { fail(cause); }) {
    // An earlier program may have left the motor running. So the motor is kept, and the stop
    // retried, even if this first stop fails.
    command_slot_.put_stop(0);
    command_slot_.await_attempt();
    board.guardian.write_smbus_byte(coprocessor_.bus, coprocessor_.address, config.command, 0);
  }
  ~BoardMotor() override { halt(); }

 private:
  void write(int power) noexcept override { write_raw(config_.curve(power)); }
  void write_raw(int power) noexcept override {
    if (power == 0) return command_slot_.put_stop(0);
    command_slot_.put(config_.sign * std::clamp(power, -kFullPower, kFullPower));
  }
  void write_brake() noexcept override { command_slot_.put_stop(config_.sign * kBrake); }
  void write_period(int period) override {
    if (period > UINT16_MAX) throw error("a motor's period is 65535 at most");
    wanted_period_ = period;
    period_is_new_ = true;
    command_slot_.repeat();
  }
  void flush() override { command_slot_.flush(); }

  // Runs on the worker. The power is written first, so that nothing delays a stop. The period is
  // checked on every move, because configure() lets several motor objects take turns on one port.
  void transmit(std::int64_t power) {
    link_.write_byte(config_.command, static_cast<std::uint8_t>(power));
    if (!period_is_new_.exchange(false) && power == 0) return;
    const int period = wanted_period_;
    int& sent = coprocessor_.periods[config_.command];
    if (sent == period) return;
    link_.write_word(static_cast<std::uint8_t>(config_.command - kPeriodCommandOffset),
                     static_cast<std::uint16_t>(period));
    sent = period;
  }

  const MotorConfig config_;
  const I2cLink link_;
  Coprocessor& coprocessor_;
  std::atomic<int> wanted_period_;
  std::atomic<bool> period_is_new_ = true;
  CommandSlot command_slot_;
};

class BoardEncoder final : public Sampled<Encoder> {
 public:
  BoardEncoder(std::string port, I2cLink link, std::uint8_t command, LinearScale degrees)
      : Sampled(std::move(port), link.worker(),
                [=] {
                  const int ticks = read_ticks(link, command);
                  return std::pair(degrees(ticks), ticks);
                }),
        link_(link),
        command_(command) {}

  void reset() override {
    try {
      link_.worker().call([this] { link_.write_byte(command_, 0); });
    } catch (const std::system_error& failure) {
      throw error(failure.what());
    }
  }

 private:
  static int read_ticks(const I2cLink& link, std::uint8_t command) {
    std::uint32_t count = 0;
    const std::vector<std::uint8_t> bytes = link.read_block(command, sizeof count);
    for (std::size_t i = 0; i < bytes.size(); ++i) count |= std::uint32_t{bytes[i]} << 8 * i;
    return static_cast<std::int32_t>(count);
  }

  const I2cLink link_;
  const std::uint8_t command_;
};

std::function<int(int)> analog_scale(const Settings& settings) {
  const std::string type = settings.text("type", "Analog");
  if (type == "SharpGP2") return settings.make<SharpCurve>("values", settings.pairs("values"));
  if (type != "Analog") settings.refuse("type", "Analog or SharpGP2");
  const auto number = [&](const char* name) {
    return settings.integer(name, -LinearScale::kLargest, LinearScale::kLargest);
  };
  const Pair first{number("rawValue1"), number("normalizedValue1")};
  const Pair second{number("rawValue2"), number("normalizedValue2")};
  if (first.first == second.first) settings.refuse("rawValue2", "different from rawValue1");
  return LinearScale(first, second);
}

}  // namespace

DeviceFactory motor_factory(const Settings& settings) {
  const MotorConfig config{
      .port = settings.port(),
      .command = command_of(settings, kPeriodCommandOffset),
      .sign = sign_of(settings),
      .period = settings.integer("period", 1, UINT16_MAX),
      .curve = settings.make<PowerCurve>("measures", settings.pairs("measures"))};
  return factory_of<BoardMotor>(config);
}

DeviceFactory encoder_factory(const Settings& settings) {
  const int ticks = settings.integer("ticks", 1, LinearScale::kLargest);
  const int degrees = settings.integer("degrees", 1, LinearScale::kLargest);
  const LinearScale scale({0, 0}, {ticks, sign_of(settings) * degrees});
  return [scale, port = settings.port(), command = command_of(settings)](BoardResources& board) {
    return std::make_unique<BoardEncoder>(port, board.coprocessor_link(), command, scale);
  };
}

DeviceFactory analog_sensor_factory(const Settings& settings) {
  return [port = settings.port(), command = command_of(settings), scale = analog_scale(settings),
          fresh_filter = Filter(settings)](BoardResources& board) {
    const I2cLink link = board.coprocessor_link();
    auto sample = [link, command, scale, filter = fresh_filter]() mutable {
      const int raw = read_analog(link, command);
      return std::pair(filter(scale(raw)), raw);
    };
    return std::make_unique<Sampled<Sensor>>(port, link.worker(), std::move(sample));
  };
}

DeviceFactory battery_factory(const Settings& settings) {
  return [port = settings.port()](BoardResources& board) {
    const I2cLink link = board.coprocessor_link();
    return std::make_unique<Sampled<Battery>>(port, link.worker(), [link] {
      const int raw = read_analog(link, kBatteryCommand);
      return std::pair(battery_millivolts(raw), raw);
    });
  };
}

}  // namespace sinew::hal::trik
