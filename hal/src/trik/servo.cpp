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

struct ServoConfig {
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
  BoardServo(const ServoConfig& config, BoardResources& board)
      : Servo(config.port, {config.scale.lowest_position, config.scale.highest_position},
              config.period / kNanosecondsPerMicrosecond),
        config_(config),
        enable_(config.enable_file, O_WRONLY),
        wanted_period_(config.period),
        command_slot_(*this, board.attributes, [this](std::int64_t pulse) { transmit(pulse); }) {
    // An earlier program may have left the servo running. So it is kept even if these first writes
    // fail.
    board.attributes.call([this] { try_set_period(); });
    command_slot_.put_stop(kOff);
    command_slot_.await_attempt();
    board.guardian.write_attribute(config.enable_file, 0);
  }
  ~BoardServo() override { halt(); }

  [[nodiscard]] Duration pulse() const noexcept override {
    return std::chrono::nanoseconds(std::max<std::int64_t>(config_.scale.pulse(position()), 0));
  }

 private:
  static constexpr std::int64_t kOff = -1;

  void write(int position) noexcept override {
    command_slot_.put(std::max<std::int64_t>(config_.scale.pulse(position), 0));
  }
  void write_off() noexcept override { command_slot_.put_stop(kOff); }
  void write_period(int period) override {
    if (period > kLongestPeriod / kNanosecondsPerMicrosecond) {
      throw error("a servo's period is a second at most");
    }
    wanted_period_ = period * kNanosecondsPerMicrosecond;
    command_slot_.repeat();
  }
  void flush() override { command_slot_.flush(); }

  /// The kernel refuses every other write while the period is 0.
  void try_set_period() const {
    try {
      write_attribute(config_.period_file, config_.period);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the first move reports it
    }
  }

  void transmit(std::int64_t pulse) {
    if (pulse == kOff) {
      running_period_.reset();
      enable_.write_text("0");
      return write_attribute(config_.pulse_file, config_.pulse_when_off);
    }
    if (const int period = wanted_period_; period != running_period_) {
      write_attribute(config_.period_file, period);
      running_period_ = period;
    }
    enable_.write_text("1");  // each time, as the guardian may have disabled it
    write_attribute(config_.pulse_file, pulse);
  }

  const ServoConfig config_;
  const DeviceFile enable_;  // kept open, so that a stop needs no free descriptor
  std::atomic<int> wanted_period_;
  std::optional<int> running_period_;  // used only by the worker
  CommandSlot command_slot_;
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

DeviceFactory servo_factory(const Settings& settings) {
  const int period = settings.integer("period", kNanosecondsPerMicrosecond, kLongestPeriod);
  const ServoConfig config{.port = settings.port(),
                           .period_file = settings.text("periodFile"),
                           .pulse_file = settings.text("deviceFile"),
                           .enable_file = settings.text("runFile"),
                           .period = period,
                           .pulse_when_off = settings.integer("stop", 0, period, 0),
                           .scale = servo_scale(settings, period)};
  return factory_of<BoardServo>(config);
}

}  // namespace sinew::hal::trik
