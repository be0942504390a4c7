// The devices behind the MSP430: power motors, encoders, analog inputs and the battery.
#include <algorithm>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/motor.hpp>

#include "trik/command_slot.hpp"
#include "trik/factories.hpp"
#include "trik/filter.hpp"
#include "trik/sampled.hpp"

namespace sinew::hal::trik {
namespace {

constexpr int kBrake = 127;
/// How far a motor's period command lies below its power command.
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

struct MotorPlan {
  std::string port;
  std::uint8_t command;
  int sign;
  int period;
  PowerCurve curve;
};

class BoardMotor final : public Motor {
 public:
  BoardMotor(const MotorPlan& plan, Parts& parts)
      : Motor(plan.port, plan.period),
        plan_(plan),
        link_(parts.coprocessor_link()),
        coprocessor_(parts.coprocessor),
        wanted_period_(plan.period),
        outbox_(
            *this, link_.worker(), [this](std::int64_t power) { transmit(power); },
            [this](std::string_view cause) { fail(cause); }) {
    // An earlier program may have left it running, so a stop that fails is no reason to give it up.
    outbox_.put_stop(0);
    outbox_.settle();
    parts.guardian.write_smbus_byte(coprocessor_.bus, coprocessor_.address, plan.command, 0);
  }
  ~BoardMotor() override { halt(); }

 private:
  void write(int power) noexcept override { write_raw(plan_.curve(power)); }
  void write_raw(int power) noexcept override {
    if (power == 0) return outbox_.put_stop(0);
    outbox_.put(plan_.sign * std::clamp(power, -kFullPower, kFullPower));
  }
  void write_brake() noexcept override { outbox_.put_stop(plan_.sign * kBrake); }
  void write_period(int period) override {
    if (period > UINT16_MAX) throw error("a motor's period is 65535 at most");
    wanted_period_ = period;
    period_is_new_ = true;
    outbox_.repeat();
  }
  void flush() override { outbox_.flush(); }

  // The power goes first, so that nothing stands in the way of a stop. The period is checked for
  // every move because configure() lets several motors take turns on a port.
  void transmit(std::int64_t power) {
    link_.write_byte(plan_.command, static_cast<std::uint8_t>(power));
    if (!period_is_new_.exchange(false) && power == 0) return;
    const int period = wanted_period_;
    int& sent = coprocessor_.periods[plan_.command];
    if (sent == period) return;
    link_.write_word(static_cast<std::uint8_t>(plan_.command - kPeriodCommandOffset),
                     static_cast<std::uint16_t>(period));
    sent = period;
  }

  const MotorPlan plan_;
  const I2cLink link_;
  Coprocessor& coprocessor_;
  std::atomic<int> wanted_period_;
  std::atomic<bool> period_is_new_ = true;
  Outbox outbox_;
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

Maker plan_motor(const Settings& settings) {
  const MotorPlan plan{.port = settings.port(),
                       .command = command_of(settings, kPeriodCommandOffset),
                       .sign = sign_of(settings),
                       .period = settings.integer("period", 1, UINT16_MAX),
                       .curve = settings.make<PowerCurve>("measures", settings.pairs("measures"))};
  return [plan](Parts& parts) { return std::make_unique<BoardMotor>(plan, parts); };
}

Maker plan_encoder(const Settings& settings) {
  const int ticks = settings.integer("ticks", 1, LinearScale::kLargest);
  const int degrees = settings.integer("degrees", 1, LinearScale::kLargest);
  const LinearScale scale({0, 0}, {ticks, sign_of(settings) * degrees});
  return [scale, port = settings.port(), command = command_of(settings)](Parts& parts) {
    return std::make_unique<BoardEncoder>(port, parts.coprocessor_link(), command, scale);
  };
}

Maker plan_analog_sensor(const Settings& settings) {
  return [port = settings.port(), command = command_of(settings), scale = analog_scale(settings),
          fresh_filter = Filter(settings)](Parts& parts) {
    const I2cLink link = parts.coprocessor_link();
    auto sample = [link, command, scale, filter = fresh_filter]() mutable {
      const int raw = read_analog(link, command);
      return std::pair(filter(scale(raw)), raw);
    };
    return std::make_unique<Sampled<Sensor>>(port, link.worker(), std::move(sample));
  };
}

Maker plan_battery(const Settings& settings) {
  return [port = settings.port()](Parts& parts) {
    const I2cLink link = parts.coprocessor_link();
    return std::make_unique<Sampled<Battery>>(port, link.worker(), [link] {
      const int raw = read_analog(link, kBatteryCommand);
      return std::pair(battery_millivolts(raw), raw);
    });
  };
}

}  // namespace sinew::hal::trik
