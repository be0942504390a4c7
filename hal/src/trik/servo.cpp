// Servos, which are PWM channels under /sys.
#include <fcntl.h>

#include <algorithm>
#include <sinew/hal/motor.hpp>

#include "trik/command_slot.hpp"
#include "trik/conversions.hpp"
#include "trik/factories.hpp"

namespace sinew::hal::trik {
namespace {

constexpr int kNanosecondsPerMicrosecond = 1000;
/// A second, in nanoseconds: no servo's pulses are nearly as slow.
constexpr int kLongestPeriod = 1'000'000'000;

struct ServoPlan {
  std::string port;
  std::string period_file;
  std::string pulse_file;
  std::string enable_file;
  int period;
  int pulse_when_off;
  ServoScale scale;
};

class BoardServo final : public Servo {
 public:
  BoardServo(const ServoPlan& plan, Parts& parts)
      : Servo(plan.port, {plan.scale.lowest_position, plan.scale.highest_position},
              plan.period / kNanosecondsPerMicrosecond),
        plan_(plan),
        enable_(plan.enable_file, O_WRONLY),
        wanted_period_(plan.period),
        outbox_(*this, parts.attributes, [this](std::int64_t pulse) { transmit(pulse); }) {
    // An earlier program may have left it running, so a failed write is no reason to give it up.
    parts.attributes.call([this] { offer_period(); });
    outbox_.put_stop(kOff);
    outbox_.settle();
    parts.guardian.write_attribute(plan.enable_file, 0);
  }
  ~BoardServo() override { halt(); }

  [[nodiscard]] Duration pulse() const noexcept override {
    return std::chrono::nanoseconds(std::max<std::int64_t>(plan_.scale.pulse(position()), 0));
  }

 private:
  static constexpr std::int64_t kOff = -1;

  void write(int position) noexcept override {
    outbox_.put(std::max<std::int64_t>(plan_.scale.pulse(position), 0));
  }
  void write_off() noexcept override { outbox_.put_stop(kOff); }
  void write_period(int period) override {
    if (period > kLongestPeriod / kNanosecondsPerMicrosecond) {
      throw error("a servo's period is a second at most");
    }
    wanted_period_ = period * kNanosecondsPerMicrosecond;
    outbox_.repeat();
  }
  void flush() override { outbox_.flush(); }

  /// The kernel refuses every other write while the period is 0.
  void offer_period() const {
    try {
      write_attribute(plan_.period_file, plan_.period);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the first move reports it
    }
  }

  void transmit(std::int64_t pulse) {
    if (pulse == kOff) {
      running_period_.reset();
      enable_.write_text("0");
      return write_attribute(plan_.pulse_file, plan_.pulse_when_off);
    }
    if (const int period = wanted_period_; period != running_period_) {
      write_attribute(plan_.period_file, period);
      running_period_ = period;
    }
    enable_.write_text("1");  // each time, as the guardian may have disabled it
    write_attribute(plan_.pulse_file, pulse);
  }

  const ServoPlan plan_;
  const DeviceFile enable_;  // kept open, so that a stop needs no free descriptor
  std::atomic<int> wanted_period_;
  std::optional<int> running_period_;  // the worker's
  Outbox outbox_;
};

ServoScale servo_scale(const Settings& settings, int period) {
  const Servo::Range range = servo_range(settings);
  ServoScale scale{};
  scale.shortest = settings.integer("min", 0, period);
  scale.longest = settings.integer("max", 0, period);
  scale.middle = settings.integer("zero", 0, period);
  scale.lowest_position = range.min;
  scale.highest_position = range.max;
  scale.inverted = settings.flag("invert");
  return scale;
}

}  // namespace

Maker plan_servo(const Settings& settings) {
  const int period = settings.integer("period", kNanosecondsPerMicrosecond, kLongestPeriod);
  const ServoPlan plan{.port = settings.port(),
                       .period_file = settings.text("periodFile"),
                       .pulse_file = settings.text("deviceFile"),
                       .enable_file = settings.text("runFile"),
                       .period = period,
                       .pulse_when_off = settings.integer("stop", 0, period, 0),
                       .scale = servo_scale(settings, period)};
  return [plan](Parts& parts) { return std::make_unique<BoardServo>(plan, parts); };
}

}  // namespace sinew::hal::trik
