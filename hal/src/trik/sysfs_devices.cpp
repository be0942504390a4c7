// The small devices that are files under /sys: PWM capture, digital sensors and the LED.
#include <algorithm>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/outputs.hpp>
#include <sinew/hal/sensors.hpp>

#include "trik/command_slot.hpp"
#include "trik/conversions.hpp"
#include "trik/factories.hpp"
#include "trik/parsers.hpp"
#include "trik/sampled.hpp"

namespace sinew::hal::trik {
namespace {

/// The numbers in an attribute, whatever units and separators stand between them.
template <std::size_t Count>
std::array<int, Count> read_numbers(const std::string& path) {
  const std::string original = read_attribute(path);
  std::string text = original;
  std::ranges::replace_if(
      text, [](char one) { return one != '-' && (one < '0' || one > '9'); }, ' ');
  const std::optional<std::vector<int>> found = parse_report(text, "");
  if (!found || found->size() != Count) {
    throw std::runtime_error(path + ": cannot make sense of \"" + original + "\"");
  }
  std::array<int, Count> numbers{};
  std::ranges::copy(*found, numbers.begin());
  return numbers;
}

/// Clamps a reading to the range that two attributes give, and maps that onto another.
class ClampedScale {
 public:
  ClampedScale(const Settings& settings, const char* lowest, const char* highest, Pair onto)
      : lowest_(settings.integer(lowest, -LinearScale::kLargest, LinearScale::kLargest - 1, 0)),
        highest_(settings.integer(highest, lowest_ + 1, LinearScale::kLargest, 100)),
        scale_({lowest_, onto.first}, {highest_, onto.second}) {}

  int operator()(int raw) const noexcept { return scale_(std::clamp(raw, lowest_, highest_)); }

 private:
  int lowest_;
  int highest_;
  LinearScale scale_;
};

struct CaptureConfig {
  std::string port;
  std::string mode_file;
  std::string frequency_file;
  std::string duty_file;
  ClampedScale scale;
};

/// The pin is an input from the first reading until halt(), which configure() calls before it gives
/// the port back to a servo.
class BoardCapture final : public PwmCapture {
 public:
  BoardCapture(const CaptureConfig& config, BoardResources& board)
      : PwmCapture(config.port),
        config_(config),
        command_slot_(*this, board.attributes,
                      [this](std::int64_t /*off*/) { set_capturing(false); }),
        job_(board.attributes, [this] { sample(); }) {}
  ~BoardCapture() override { halt(); }

  void halt() noexcept override {
    is_wanted_ = false;
    command_slot_.put_stop(0);
  }

 private:
  void request(Duration pause) noexcept override {
    is_wanted_ = true;
    job_.post(priority(), pause);
  }

  void sample() {
    if (!is_wanted_) return forget();  // the request is from before halt()
    try {
      set_capturing(true);
      const int duty = read_numbers<1>(config_.duty_file).front();
      publish({read_numbers<3>(config_.frequency_file), config_.scale(duty), duty});
    } catch (const std::exception& failure) {
      fail(failure.what());
    }
  }

  void set_capturing(bool capturing) {
    if (capturing != capturing_) write_attribute(config_.mode_file, capturing ? 1 : 0);
    capturing_ = capturing;
  }

  const CaptureConfig config_;
  std::atomic<bool> is_wanted_ = false;
  bool capturing_ = false;  // used only by the worker
  CommandSlot command_slot_;
  BusWorker::Job job_;
};

class DigitalSensor final : public Sampled<Sensor> {
 public:
  using Sampled::Sampled;
  [[nodiscard]] Wiring wiring() const noexcept override { return Wiring::digital; }
};

/// The LEDs are on the processor's own pins, so a write does not block.
class BoardLed final : public Led {
 public:
  BoardLed(std::string red_file, std::string green_file)
      : red_file_(std::move(red_file)), green_file_(std::move(green_file)) {
    BoardLed::write(light());
  }

 private:
  void write(Light light) override {
    try {
      write_attribute(red_file_, light == Light::red || light == Light::orange ? 1 : 0);
      write_attribute(green_file_, light == Light::green || light == Light::orange ? 1 : 0);
    } catch (const std::system_error& failure) {
      throw error(failure.what());
    }
  }

  const std::string red_file_;
  const std::string green_file_;
};

}  // namespace

DeviceFactory pwm_capture_factory(const Settings& settings) {
  constexpr int kLargest = LinearScale::kLargest;
  const Pair scaled{settings.integer("minValueScaled", -kLargest, kLargest, 0),
                    settings.integer("maxValueScaled", -kLargest, kLargest, 100)};
  const CaptureConfig config{.port = settings.port(),
                             .mode_file = settings.text("captureFile"),
                             .frequency_file = settings.text("frequencyFile"),
                             .duty_file = settings.text("dutyFile"),
                             .scale = ClampedScale(settings, "minValue", "maxValue", scaled)};
  return factory_of<BoardCapture>(config);
}

DeviceFactory digital_sensor_factory(const Settings& settings) {
  return [port = settings.port(), file = settings.text("deviceFile"),
          scale = ClampedScale(settings, "min", "max", {0, 100})](BoardResources& board) {
    return std::make_unique<DigitalSensor>(port, board.attributes, [=] {
      const int raw = read_numbers<1>(file).front();
      return std::pair(scale(raw), raw);
    });
  };
}

DeviceFactory led_factory(const Settings& settings) {
  return [red = settings.text("red"), green = settings.text("green")](BoardResources& /*board*/) {
    return std::make_unique<BoardLed>(red, green);
  };
}

}  // namespace sinew::hal::trik
