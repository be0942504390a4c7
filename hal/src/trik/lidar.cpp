// The lidar. `mutex_` guards the frames, which the pump's task alone changes.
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
constexpr std::chrono::milliseconds kLidarSilence{3000};

struct LidarPlan {
  std::string port;
  std::string path;
  SilenceLimit silence;
};

/// The firmware can put a console or a PPP link on this line, and notes that in a file.
void refuse_a_line_in_use(const std::string& path) {
  const std::string note = "/etc/default/ttyS1";
  if (path != "/dev/ttyS1" || access(note.c_str(), F_OK) != 0) return;
  const std::string text = read_attribute(note);
  const std::string_view use = trim(std::string_view(text).substr(0, text.find('\n')));
  if (use == "LINE_PROTOCOL=lidar" || use == "LINE_PROTOCOL=nothing") return;
  throw std::runtime_error(path + " is in use: " + note + " says " + in_quotes(use));
}

/// The stock model names a lidar whether or not there is one, so its line is opened only on demand.
class BoardLidar final : public Lidar {
 public:
  BoardLidar(const LidarPlan& plan, Scheduler& readers)
      : Lidar(plan.port, Delivery::streamed),
        pump_(readers, {.read = [this, plan] { follow(plan); },
                        .failed = [this](std::string_view cause) { lose(cause); },
                        .stopped = [this] { forget(); }}) {}

  std::vector<int> read_raw() override {
    read();
    const std::lock_guard lock(mutex_);
    return {frames_.slots().begin(), frames_.slots().end()};
  }

  void restore() noexcept override { pump_.stop(); }

 private:
  void request(Duration /*pause*/) noexcept override { pump_.start(); }

  void follow(const LidarPlan& plan) {
    refuse_a_line_in_use(plan.path);
    SerialPort line(plan.path, {.baud = kBaud});
    start_afresh();
    std::array<char, BUFSIZ> bytes{};
    const auto take_reading = [&] {
      const std::size_t size = line.read(bytes);
      if (size == 0) throw std::runtime_error(plan.path + " has been unplugged");
      const std::lock_guard lock(mutex_);
      const std::size_t used = frames_.feed({reinterpret_cast<std::uint8_t*>(bytes.data()), size});
      // A direction that has not been measured lately could read as clear.
      if (used == 0 || !frames_.has_full_turn()) return false;
      publish(frames_.degrees());
      return true;
    };
    plan.silence.follow(take_reading, [this](std::string_view cause) { lose(cause); });
  }

  void lose(std::string_view cause) {
    fail(cause);
    start_afresh();
  }

  void start_afresh() {
    const std::lock_guard lock(mutex_);
    frames_ = {};
  }

  std::mutex mutex_;
  LidarFrames frames_;
  Pump pump_;
};

}  // namespace

Maker plan_lidar(const Settings& settings) {
  const LidarPlan plan{.port = settings.port(),
                       .path = settings.text("file"),
                       .silence = SilenceLimit(settings, kLidarSilence)};
  return [plan](Parts& parts) { return std::make_unique<BoardLidar>(plan, parts.readers); };
}

}  // namespace sinew::hal::trik
