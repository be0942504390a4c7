// The lidar, on a serial line. `mutex_` guards `frames_`, which only the reader's task changes.
#include <unistd.h>

#include <sinew/hal/bus/serial.hpp>
#include <sinew/hal/sensors.hpp>
#include <sinew/hal/text.hpp>

#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/lidar_frames.hpp"
#include "trik/reading_timeout.hpp"

namespace sinew::hal::trik {
namespace {

constexpr int kBaud = 230'400;
/// It turns several times a second, but first has to spin up.
constexpr std::chrono::milliseconds kLidarTimeout{3000};

struct LidarConfig {
  std::string port;
  std::string path;
  ReadingTimeout timeout;
};

/// The firmware can put a console or a PPP link on this line, and notes that in a file.
void refuse_a_line_in_use(const std::string& path) {
  const std::string config_file = "/etc/default/ttyS1";
  if (path != "/dev/ttyS1" || access(config_file.c_str(), F_OK) != 0) return;
  const std::string text = read_attribute(config_file);
  const std::string_view use = trim(std::string_view(text).substr(0, text.find('\n')));
  if (use == "LINE_PROTOCOL=lidar" || use == "LINE_PROTOCOL=nothing") return;
  throw std::runtime_error(path + " is in use: " + config_file + " says " + in_quotes(use));
}

/// The stock model names a lidar whether or not there is one, so its line is opened only on demand.
class BoardLidar final : public Lidar {
 public:
  BoardLidar(const LidarConfig& config, BoardResources& board)
      : Lidar(config.port, Delivery::streamed),
        reader_(board.readers, {.read = [this, config] { read_forever(config); },
                                .failed = [this](std::string_view cause) { fail_and_reset(cause); },
                                .stopped = [this] { forget(); }}) {}

  std::vector<int> read_raw() override {
    read();
    const std::lock_guard lock(mutex_);
    return {frames_.slots().begin(), frames_.slots().end()};
  }

  void restore() noexcept override { reader_.stop(); }

 private:
  void request(Duration /*pause*/) noexcept override { reader_.start(); }

  void read_forever(const LidarConfig& config) {
    refuse_a_line_in_use(config.path);
    SerialPort line(config.path, {.baud = kBaud});
    reset_frames();
    std::array<char, BUFSIZ> bytes{};
    const auto take_reading = [&] {
      const std::size_t size = line.read(bytes);
      if (size == 0) throw std::runtime_error(config.path + " has been unplugged");
      const std::lock_guard lock(mutex_);
      const std::size_t used = frames_.feed({reinterpret_cast<std::uint8_t*>(bytes.data()), size});
      // A direction that has not been measured lately could read as clear.
      if (used == 0 || !frames_.has_full_turn()) return false;
      publish(frames_.degrees());
      return true;
    };
    config.timeout.read_forever(take_reading,
                                [this](std::string_view cause) { fail_and_reset(cause); });
  }

  void fail_and_reset(std::string_view cause) {
    fail(cause);
    reset_frames();
  }

  void reset_frames() {
    const std::lock_guard lock(mutex_);
    frames_ = {};
  }

  std::mutex mutex_;
  LidarFrames frames_;
  StreamReader reader_;
};

}  // namespace

DeviceFactory lidar_factory(const Settings& settings) {
  const LidarConfig config{.port = settings.port(),
                           .path = settings.text("file"),
                           .timeout = ReadingTimeout(settings, kLidarTimeout)};
  return factory_of<BoardLidar>(config);
}

}  // namespace sinew::hal::trik
