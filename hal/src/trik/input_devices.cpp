// The keys and the sonars, which are evdev nodes.
#include <linux/input.h>

#include <sinew/hal/bus/evdev.hpp>
#include <sinew/hal/gauge.hpp>
#include <sinew/hal/keys.hpp>

#include "bus/wait_for_file.hpp"
#include "trik/device_task.hpp"
#include "trik/factories.hpp"
#include "trik/filter.hpp"
#include "trik/subprocess.hpp"

namespace sinew::hal::trik {
namespace {

constexpr std::array kKeys{Key::escape, Key::enter, Key::up,   Key::left,
                           Key::right,  Key::down,  Key::power};

class BoardKeys final : public Keys {
 public:
  BoardKeys(const std::string& path, BoardResources& board)
      : reader_(board.readers, {.read = [this, path] { read_forever(path); },
                                .failed = [this](std::string_view cause) { fail(cause); }}) {
    reader_.start();
  }

 private:
  void read_forever(const std::string& path) {
    wait_for_file(path, R_OK);
    InputDevice device(path);
    events().recover();
    for (const Key key : kKeys) report(key, device.value(EV_KEY, static_cast<int>(key)) != 0);
    for (;;) {
      const InputEvent event = device.read();
      if (event.type != EV_KEY || event.code > UINT8_MAX) continue;
      report(static_cast<Key>(event.code), event.value != 0);
    }
  }

  StreamReader reader_;
};

struct SonarConfig {
  std::string port;
  std::string path;
  std::string module;
  Filter filter;
};

/// The driver pings only while its node is open.
class Sonar final : public Sensor {
 public:
  Sonar(const SonarConfig& config, BoardResources& board)
      : Sensor(config.port, Delivery::streamed),
        config_(config),
        reader_(board.readers, {.read = [this] { read_forever(); },
                                .failed = [this](std::string_view cause) { fail(cause); },
                                .stopped = [this] { forget(); }}) {
    reader_.start();
  }

  [[nodiscard]] Wiring wiring() const noexcept override { return Wiring::digital; }
  void stop() noexcept override { reader_.stop(); }
  void restore() noexcept override { reader_.start(); }

 private:
  /// Longer than the driver's pause of 100 ms and its wait of 50 ms for an echo.
  static constexpr Duration kLongestPing = std::chrono::milliseconds(200);
  static constexpr int kNoEcho = -1;

  void request(Duration /*pause*/) noexcept override { reader_.start(); }

  void read_forever() {
    if (!std::exchange(has_checked_driver_, true) && access(config_.path.c_str(), F_OK) != 0)
      load_driver();
    InputDevice device(config_.path);
    Filter filter = config_.filter;
    // The kernel drops an event whose value equals the last, so a ping that brings no event is a
    // reading too. The value that the node holds at first may be old, so it counts only after one
    // ping's time.
    for (;;) {
      with_timeout(kLongestPing, [&] {
        while (device.read().type != EV_SYN) {
        }
      });
      const int microseconds = device.value(EV_ABS, ABS_MISC);
      if (microseconds == 0) {  // no echo is that quick: the driver has never reported
        publish(kNoEcho, kNoEcho);
      } else {
        publish(filter(device.value(EV_ABS, ABS_DISTANCE)), microseconds);
      }
    }
  }

  void load_driver() const {
    try {
      if (!config_.module.empty()) run_program({"modprobe", "--", config_.module}, "modprobe");
    } catch (const std::runtime_error& failure) {
      warn(error(failure.what()));
    }
    wait_for_file(config_.path, R_OK);
  }

  const SonarConfig config_;
  bool has_checked_driver_ = false;  // used only by the reader's task
  StreamReader reader_;
};

}  // namespace

DeviceFactory keys_factory(const Settings& settings) {
  return factory_of<BoardKeys>(settings.text("deviceFile"));
}

DeviceFactory sonar_factory(const Settings& settings) {
  const SonarConfig config{
      .port = settings.port(),
      .path = settings.text("eventFile"),
      .module = settings.text("module", settings.text("commonModule", "").c_str()),
      .filter = Filter(settings)};
  return factory_of<Sonar>(config);
}

}  // namespace sinew::hal::trik
