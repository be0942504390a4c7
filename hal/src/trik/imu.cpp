// The accelerometer and the gyroscope, which are IIO buffers that the init script has enabled.
#include <sinew/hal/bus/iio.hpp>
#include <sinew/hal/imu.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/reading_timeout.hpp"

namespace sinew::hal::trik {
namespace {

/// Either sensor sends tens of readings a second at its slowest.
constexpr std::chrono::milliseconds kImuSilence{1000};
constexpr unsigned kWidestCount = 16;

struct ImuPlan {
  std::string port;
  std::string path;
  IioFormat format;
  SilenceLimit silence;
};

template <class Use, class Fail>
void follow_imu(const ImuPlan& plan, Use use, Fail fail) {
  IioBuffer buffer(plan.path,
                   {{"x", plan.format}, {"y", plan.format}, {"z", plan.format}, {"timestamp", {}}});
  const auto take_reading = [&] {
    const std::vector<std::int64_t> record = buffer.read();
    use(Axes{static_cast<int>(record[0]), static_cast<int>(record[1]), static_cast<int>(record[2])},
        Duration(record[3]));
    return true;
  };
  plan.silence.follow(take_reading, fail);
}

class BoardAccelerometer final : public Accelerometer {
 public:
  BoardAccelerometer(const ImuPlan& plan, Parts& parts)
      : Accelerometer(plan.port, Delivery::streamed),
        gravity_(parts.gravity),
        pump_(parts.readers, {.read = [this, plan] { read_from(plan); },
                              .failed = [this](std::string_view cause) { fail(cause); }}) {
    pump_.start();
  }

 private:
  void request(Duration /*pause*/) noexcept override {}

  void read_from(const ImuPlan& plan) {
    const auto use = [this](Axes counts, Duration stamp) {
      if (const std::lock_guard lock(gravity_.mutex); gravity_.listener) gravity_.listener(counts);
      publish({counts, stamp});
    };
    follow_imu(plan, use, [this](std::string_view cause) { fail(cause); });
  }

  GravityLink& gravity_;
  Pump pump_;
};

class BoardGyroscope final : public IntegratingGyroscope {
 public:
  BoardGyroscope(const ImuPlan& plan, const std::string& model_file, Parts& parts)
      : IntegratingGyroscope(plan.port),
        gravity_(parts.gravity),
        pump_(parts.readers, {.read = [this, plan, model_file] { read_from(plan, model_file); },
                              .failed = [this](std::string_view cause) { fail(cause); }}) {
    pump_.start();
    const std::lock_guard lock(gravity_.mutex);
    gravity_.listener = [this](Axes counts) { add_gravity(counts); };
  }

  ~BoardGyroscope() override {
    const std::lock_guard lock(gravity_.mutex);
    gravity_.listener = nullptr;
  }

 private:
  void request(Duration /*pause*/) noexcept override {}

  void read_from(const ImuPlan& plan, const std::string& model_file) {
    // The two chips that boards have are mounted a quarter turn apart.
    const bool is_newer = !model_file.empty() && read_attribute(model_file) == "l3gd20h";
    const auto use = [this, is_newer](Axes chip, Duration stamp) {
      add_rates(is_newer ? Axes{chip.x, -chip.y, chip.z} : Axes{-chip.y, -chip.x, chip.z}, stamp);
    };
    follow_imu(plan, use, [this](std::string_view cause) { fail(cause); });
  }

  GravityLink& gravity_;
  Pump pump_;
};

}  // namespace

Maker plan_imu(const Settings& settings) {
  const std::optional<IioFormat> format = IioFormat::parse(settings.text("scanType"));
  if (!format || format->bits > kWidestCount) {
    settings.refuse("scanType", "an IIO type of up to 16 bits, such as le:s16/16>>0");
  }
  const ImuPlan plan{.port = settings.port(),
                     .path = settings.text("deviceFile"),
                     .format = *format,
                     .silence = SilenceLimit(settings, kImuSilence)};
  if (settings.type() != "gyroscope" && settings.port() != "boardGyroPort") {
    return [plan](Parts& parts) { return std::make_unique<BoardAccelerometer>(plan, parts); };
  }
  return [plan, model_file = settings.text("modelNameFile", "")](Parts& parts) {
    return std::make_unique<BoardGyroscope>(plan, model_file, parts);
  };
}

}  // namespace sinew::hal::trik
