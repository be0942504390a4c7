// Which device each class and name in a configuration stands for.
#include <array>
#include <sinew/hal/mailbox.hpp>

#include "trik/factories.hpp"

namespace sinew::hal::trik {
namespace {

struct Kind {
  const char* name;
  Maker (*plan)(const Settings&);
};

constexpr std::array kPortClasses{
    Kind{"analogSensor", plan_analog_sensor},
    Kind{"camera", plan_camera},
    Kind{"colorSensor", plan_color_sensor},
    Kind{"digitalSensor", plan_digital_sensor},
    Kind{"encoder", plan_encoder},
    Kind{"fifo", plan_fifo},
    Kind{"iioDevice", plan_imu},
    Kind{"lidar", plan_lidar},
    Kind{"lineSensor", plan_line_sensor},
    Kind{"objectSensor", plan_object_sensor},
    Kind{"powerMotor", plan_motor},
    Kind{"pwmCapture", plan_pwm_capture},
    Kind{"rangeSensor", plan_sonar},
    Kind{"servoMotor", plan_servo},
    Kind{"soundSensor", plan_sound_sensor},
};

constexpr std::array kNamedDevices{Kind{"gamepad", plan_gamepad}, Kind{"keys", plan_keys},
                                   Kind{"led", plan_led}};
constexpr std::array kBuiltInDevices{Kind{"battery", plan_battery}, Kind{"display", plan_display}};

constexpr int kLastI2cAddress = 0x7F;

}  // namespace

Maker plan_port(const Settings& settings) {
  for (const Kind& kind : kPortClasses) {
    if (settings.device_class() == kind.name) return kind.plan(settings);
  }
  return [name = settings.device_class()](Parts& /*parts*/) -> std::unique_ptr<Device> {
    throw std::runtime_error("devices of class " + name + " are not supported");
  };
}

BoardPlan plan_board(const Configuration& configuration) {
  const Settings i2c = configuration.required("i2c");
  BoardPlan plan{.scripts = configuration.init_scripts(),
                 .coprocessor = {i2c.text("path"), i2c.integer("deviceId", 0, kLastI2cAddress)}};
  const auto add = [&plan](const std::optional<Settings>& settings, const auto& planner) {
    if (settings) plan.devices.push_back({settings->port(), settings->type(), planner(*settings)});
  };
  for (const Settings& settings : configuration.ports()) add(settings, plan_port);
  for (const Kind& kind : kNamedDevices) add(configuration.named(kind.name), kind.plan);
  for (const Kind& kind : kBuiltInDevices) add(configuration.built_in(kind.name), kind.plan);
  add(configuration.built_in("speaker"),
      [&](const Settings& /*settings*/) { return plan_speaker(configuration); });
  add(configuration.named("mailbox"), [&plan](const Settings& settings) -> Maker {
    plan.mailbox_port = settings.integer("port", 0, UINT16_MAX);
    return [](Parts& /*parts*/) { return std::make_unique<Mailbox>(); };
  });

  for (const int number : {1, 2}) {
    const std::string name = "i2cBus" + std::to_string(number);
    if (const auto bus = configuration.named(name.c_str()))
      plan.i2c_buses[number] = bus->text("path");
  }
  return plan;
}

}  // namespace sinew::hal::trik
