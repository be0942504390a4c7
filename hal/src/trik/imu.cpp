// The accelerometer and the gyroscope, which are IIO buffers that the init script has enabled.
#include <sinew/hal/bus/iio.hpp>
#include <sinew/hal/imu.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/reading_timeout.hpp"

namespace sinew::hal::trik {
namespace {

/// Either sensor sends tens of readings a second at its slowest.
constexpr std::chrono::milliseconds kImuTimeout{1000};
constexpr unsigned kWidestCount = 16;

struct ImuConfig {
  std::string port;
  std::string path;
  IioFormat format;
  ReadingTimeout timeout;
};

template <class Use, class Fail>
void read_imu_forever(const ImuConfig& config, Use use, Fail fail) {
  IioBuffer buffer(
      config.path,
      {{"x", config.format}, {"y", config.format}, {"z", config.format}, {"timestamp", {}}});
  const auto take_reading = [&] {
    const std::vector<std::int64_t> record = buffer.read();
    use(Axes{static_cast<int>(record[0]), static_cast<int>(record[1]), static_cast<int>(record[2])},
        Duration(record[3]));
    return true;
  };
  config.timeout.read_forever(take_reading, fail);
}

class BoardAccelerometer final : public Accelerometer {
 public:
  BoardAccelerometer(const ImuConfig& config, BoardResources& board)
      : Accelerometer(config.port, Delivery::streamed),
        gravity_(board.gravity),
        reader_(board.readers, {.read = [this, config] { read_from(config); },
                                .failed = [this](std::string_view cause) { fail(cause); }}) {
    reader_.start();
  }

 private:
  void request(Duration /*pause*/) noexcept override {}

  void read_from(const ImuConfig& config) {
    const auto use = [this](Axes counts, Duration stamp) {
      if (const std::lock_guard lock(gravity_.mutex); gravity_.listener) gravity_.listener(counts);
      publish({counts, stamp});
    };
    read_imu_forever(config, use, [this](std::string_view cause) { fail(cause); });
  }

  GravityRelay& gravity_;
  StreamReader reader_;
};

class BoardGyroscope final : public IntegratingGyroscope {
 public:
  BoardGyroscope(const ImuConfig& config, const std::string& model_file, BoardResources& board)
      : IntegratingGyroscope(config.port),
        gravity_(board.gravity),
        reader_(board.readers,
                {.read = [this, config, model_file] { read_from(config, model_file); },
                 .failed = [this](std::string_view cause) { fail(cause); }}) {
    reader_.start();
    const std::lock_guard lock(gravity_.mutex);
    gravity_.listener = [this](Axes counts) { add_gravity(counts); };
  }

  ~BoardGyroscope() override {
    const std::lock_guard lock(gravity_.mutex);
    gravity_.listener = nullptr;
  }

 private:
  void request(Duration /*pause*/) noexcept override {}

  void read_from(const ImuConfig& config, const std::string& model_file) {
    // Boards have one of two gyroscope chips, which are mounted a quarter turn apart.
    const bool is_newer = !model_file.empty() && read_attribute(model_file) == "l3gd20h";
    const auto use = [this, is_newer](Axes chip, Duration stamp) {
      add_rates(is_newer ? Axes{chip.x, -chip.y, chip.z} : Axes{-chip.y, -chip.x, chip.z}, stamp);
    };
    read_imu_forever(config, use, [this](std::string_view cause) { fail(cause); });
  }

  GravityRelay& gravity_;
  StreamReader reader_;
};

}  // namespace

DeviceFactory imu_factory(const Settings& settings) {
  const std::optional<IioFormat> format = IioFormat::parse(settings.text("scanType"));
  if (!format || format->bits > kWidestCount) {
    settings.refuse("scanType", "an IIO type of up to 16 bits, such as le:s16/16>>0");
  }
  const ImuConfig config{.port = settings.port(),
                         .path = settings.text("deviceFile"),
                         .format = *format,
                         .timeout = ReadingTimeout(settings, kImuTimeout)};
  if (settings.type() != "gyroscope" && settings.port() != "boardGyroPort") {
    return factory_of<BoardAccelerometer>(config);
  }
  return factory_of<BoardGyroscope>(config, settings.text("modelNameFile", ""));
}

}  // namespace sinew::hal::trik
