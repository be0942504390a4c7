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
  BoardKeys(const std::string& path, Scheduler& readers)
      : pump_(readers, {.read = [this, path] { follow(path); },
                        .failed = [this](std::string_view cause) { fail(cause); }}) {
    pump_.start();
  }

 private:
  void follow(const std::string& path) {
    await_appearance(path, R_OK);
    InputDevice device(path);
    events().recover();
    for (const Key key : kKeys) report(key, device.value(EV_KEY, static_cast<int>(key)) != 0);
    for (;;) {
      const InputEvent event = device.read();
      if (event.type != EV_KEY || event.code > UINT8_MAX) continue;
      report(static_cast<Key>(event.code), event.value != 0);
    }
  }

  Pump pump_;
};

struct SonarPlan {
  std::string port;
  std::string path;
  std::string module;
  Filter filter;
};

/// The driver pings only while its node is open.
class Sonar final : public Sensor {
 public:
  Sonar(const SonarPlan& plan, Scheduler& readers)
      : Sensor(plan.port, Delivery::streamed),
        plan_(plan),
        pump_(readers, {.read = [this] { follow(); },
                        .failed = [this](std::string_view cause) { fail(cause); },
                        .stopped = [this] { forget(); }}) {
    pump_.start();
  }

  [[nodiscard]] Wiring wiring() const noexcept override { return Wiring::digital; }
  void stop() noexcept override { pump_.stop(); }
  void restore() noexcept override { pump_.start(); }

 private:
  /// Longer than the driver's pause of 100 ms and its wait of 50 ms for an echo.
  static constexpr Duration kLongestPing = std::chrono::milliseconds(200);
  static constexpr int kNoEcho = -1;

  void request(Duration /*pause*/) noexcept override { pump_.start(); }

  void follow() {
    if (!std::exchange(has_looked_, true) && access(plan_.path.c_str(), F_OK) != 0) load_driver();
    InputDevice device(plan_.path);
    Filter filter = plan_.filter;
    // The kernel drops a value that equals the last, so a quiet ping is a reading too. What the
    // node holds at first may be from long ago, and counts only after one.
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
      if (!plan_.module.empty()) run_program({"modprobe", "--", plan_.module}, "modprobe");
    } catch (const std::runtime_error& failure) {
      warn(error(failure.what()));
    }
    await_appearance(plan_.path, R_OK);
  }

  const SonarPlan plan_;
  bool has_looked_ = false;  // the pump's
  Pump pump_;
};

}  // namespace

Maker plan_keys(const Settings& settings) {
  return [path = settings.text("deviceFile")](Parts& parts) {
    return std::make_unique<BoardKeys>(path, parts.readers);
  };
}

Maker plan_sonar(const Settings& settings) {
  const SonarPlan plan{.port = settings.port(),
                       .path = settings.text("eventFile"),
                       .module = settings.text("module", settings.text("commonModule", "").c_str()),
                       .filter = Filter(settings)};
  return [plan](Parts& parts) { return std::make_unique<Sonar>(plan, parts.readers); };
}

}  // namespace sinew::hal::trik
