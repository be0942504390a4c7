// Answers the telemetry requests "ports", "data" and "sensor:NAME", in the formats of TRIK's
// runtime.
#include "server/telemetry.hpp"

#include <array>
#include <sinew/cancel.hpp>
#include <sinew/hal/text.hpp>
#include <sinew/scope.hpp>

namespace sinew::serve {
namespace {

using namespace std::chrono_literals;
using Value = std::optional<std::string>;
using Meters = std::vector<hal::ScalarMeter*>;

/// What TRIK reports for a pad that is not touched, or a wheel that has sent nothing.
constexpr int kUntouched = -101;
/// The unit in which TRIK reports the gyroscope's timestamp.
constexpr Duration kStampUnit = 256us;

constexpr std::array kKeys{"Left", "Up", "Down", "Enter", "Right", "Power", "Esc"};
constexpr std::array kGamepadPorts{"GamepadButton1Port",
                                   "GamepadButton2Port",
                                   "GamepadButton3Port",
                                   "GamepadButton4Port",
                                   "GamepadButton5Port",
                                   "GamepadWheelPort",
                                   "GamepadConnectionIndicatorPort",
                                   "GamepadPad1PressedPort",
                                   "GamepadPad2PressedPort",
                                   "GamepadPad1PosPort",
                                   "GamepadPad2PosPort"};

std::string number(int value) { return std::to_string(value); }
std::string flag(bool value) { return value ? "1" : "0"; }

std::string tuple(std::initializer_list<int> values) {
  std::string text;
  for (const int value : values) text.append(text.empty() ? "(" : ",").append(number(value));
  return text + ')';
}

/// Calls `read`. Returns nothing if it times out or the device has failed.
Value attempt(Duration timeout, const std::function<Value()>& read) try {
  return with_timeout(timeout, read).value_or(Value());
} catch (const hal::DeviceError&) {
  return std::nullopt;
}

Value axis(const hal::Axes& axes, std::string_view letter) {
  if (letter == "X") return number(axes.x);
  if (letter == "Y") return number(axes.y);
  return letter == "Z" ? Value(number(axes.z)) : std::nullopt;
}

Value read_gamepad(hal::Gamepad& gamepad, std::string_view name) {
  if (name == "WheelPort") return number(gamepad.wheel().value_or(kUntouched));
  if (name == "ConnectionIndicatorPort") return flag(gamepad.connected());
  const bool is_button = hal::take_prefix(name, "Button");
  if (!is_button && !hal::take_prefix(name, "Pad")) return std::nullopt;
  const std::optional<int> id = hal::parse_number<int>(name.substr(0, 1));
  if (!id) return std::nullopt;
  name.remove_prefix(1);
  if (is_button) return name == "Port" ? Value(flag(gamepad.is_pressed(*id))) : std::nullopt;
  const std::optional<hal::Gamepad::Touch> touch = gamepad.pad(*id);
  if (name == "PressedPort") return flag(touch.has_value());
  if (name != "PosPort") return std::nullopt;
  return touch ? tuple({touch->x, touch->y}) : tuple({kUntouched, kUntouched});
}

/// Reads what Studio calls `name`. Returns nothing for an unknown name. Throws DeviceError.
Value read(hal::Robot& robot, std::string_view name) {
  if (auto* const meter = robot.find<hal::ScalarMeter>(name)) return number(meter->read());
  if (const auto key = hal::parse_key(name)) return flag(robot.keys().is_pressed(*key));
  if (hal::take_prefix(name, "Gamepad")) return read_gamepad(robot.gamepad(), name);
  if (hal::take_prefix(name, "AccelerometerPort")) {
    const hal::Axes axes = robot.accelerometer().read().axes;
    return name.empty() ? tuple({axes.x, axes.y, axes.z}) : axis(axes, name);
  }
  if (hal::take_prefix(name, "GyroscopePort")) {
    const auto [rates, angles, raw, stamp, full_turns] = robot.gyroscope().read();
    if (!name.empty()) return axis(rates, name);
    return tuple({rates.x, rates.y, rates.z, static_cast<int>(stamp / kStampUnit), angles.x,
                  angles.y, angles.z});
  }
  return std::nullopt;
}

/// The analog sensors, the digital ones and the encoders.
std::array<Meters, 3> meters(const hal::Robot& robot) {
  Meters analog;
  Meters digital;
  for (hal::Sensor* const sensor : robot.all<hal::Sensor>()) {
    (sensor->wiring() == hal::Sensor::Wiring::analog ? analog : digital).push_back(sensor);
  }
  const std::vector<hal::Encoder*> encoders = robot.all<hal::Encoder>();
  return {analog, digital, Meters(encoders.begin(), encoders.end())};
}

std::string list_ports(const hal::Robot& robot) {
  const auto list = [](const Meters& group) {
    std::string text;
    for (const hal::ScalarMeter* const meter : group)
      text += (text.empty() ? "" : ",") + meter->port();
    return text;
  };
  const auto [analog, digital, encoders] = meters(robot);
  return "ports:analog:" + list(analog) + ";digital:" + list(digital) +
         ";special:;encoders:" + list(encoders);
}

// The devices are read concurrently, so the reply takes only as long as the slowest of them.
std::string read_all(hal::Robot& robot, Duration timeout) {
  Scope scope;
  std::vector<std::pair<std::string, Task<Value>>> items;
  const auto add = [&](const std::string& name, std::function<Value()> reader) {
    items.emplace_back(name, scope.spawn(attempt, timeout, std::move(reader)));
  };
  const auto add_named = [&](const char* name) {
    add(name, [&robot, name] { return read(robot, name); });
  };
  for (const Meters& group : meters(robot)) {
    for (hal::ScalarMeter* const meter : group) {
      add(meter->port(), [meter] {
        const int value = meter->read();
        return number(value) + ':' + number(meter->latest_raw());
      });
    }
  }
  for (const char* const name : {"AccelerometerPort", "GyroscopePort"}) add_named(name);
  for (const char* const name : kGamepadPorts) add_named(name);
  for (const char* const name : kKeys) add_named(name);

  std::string text;
  for (const auto& [name, task] : items) {
    if (const Value value = task.join()) text += (text.empty() ? "" : ";") + name + ':' + *value;
  }
  return text.empty() ? text : "allData:" + text;  // Studio cannot take a list with no item
}

}  // namespace

std::string answer_telemetry(hal::Robot& robot, std::string_view request, Duration timeout) {
  if (request == "data") return read_all(robot, timeout);
  if (request == "ports") return list_ports(robot);
  if (!hal::take_prefix(request, "sensor:")) return {};
  hal::take_prefix(request, "button:");
  const Value value = attempt(timeout, [&] { return read(robot, request).value_or(""); });
  // Studio would plot an empty value as 0, so a device that has failed gets no answer at all.
  return value ? "sensor:" + std::string(request) + ':' + *value : std::string();
}

}  // namespace sinew::serve
