// Which device each class and name in a configuration stands for.
#include "trik/factories.hpp"

#include <array>
#include <sinew/hal/mailbox.hpp>

namespace sinew::hal::trik {
namespace {

struct Kind {
  const char* name;
  DeviceFactory (*make)(const Settings&);
};

constexpr std::array kPortClasses{
    Kind{"analogSensor", analog_sensor_factory},
    Kind{"camera", camera_factory},
    Kind{"colorSensor", color_sensor_factory},
    Kind{"digitalSensor", digital_sensor_factory},
    Kind{"encoder", encoder_factory},
    Kind{"fifo", fifo_factory},
    Kind{"iioDevice", imu_factory},
    Kind{"lidar", lidar_factory},
    Kind{"lineSensor", line_sensor_factory},
    Kind{"objectSensor", object_sensor_factory},
    Kind{"powerMotor", motor_factory},
    Kind{"pwmCapture", pwm_capture_factory},
    Kind{"rangeSensor", sonar_factory},
    Kind{"servoMotor", servo_factory},
    Kind{"soundSensor", sound_sensor_factory},
};

constexpr std::array kNamedDevices{Kind{"gamepad", gamepad_factory}, Kind{"keys", keys_factory},
                                   Kind{"led", led_factory}};
constexpr std::array kBuiltInDevices{Kind{"battery", battery_factory},
                                     Kind{"display", display_factory}};

constexpr int kLastI2cAddress = 0x7F;

}  // namespace

DeviceFactory port_factory(const Settings& settings) {
  for (const Kind& kind : kPortClasses) {
    if (settings.device_class() == kind.name) return kind.make(settings);
  }
  return [name = settings.device_class()](BoardResources& /*board*/) -> std::unique_ptr<Device> {
    throw std::runtime_error("devices of class " + name + " are not supported");
  };
}

BoardSetup check_board(const Configuration& configuration) {
  const Settings i2c = configuration.required("i2c");
  BoardSetup setup{.scripts = configuration.init_scripts(),
                   .coprocessor = {i2c.text("path"), i2c.integer("deviceId", 0, kLastI2cAddress)}};
  const auto add = [&setup](const std::optional<Settings>& settings, const auto& make) {
    if (settings) setup.devices.push_back({settings->port(), settings->type(), make(*settings)});
  };
  for (const Settings& settings : configuration.ports()) add(settings, port_factory);
  for (const Kind& kind : kNamedDevices) add(configuration.named(kind.name), kind.make);
  for (const Kind& kind : kBuiltInDevices) add(configuration.built_in(kind.name), kind.make);
  add(configuration.built_in("speaker"),
      [&](const Settings& /*settings*/) { return speaker_factory(configuration); });
  add(configuration.named("mailbox"), [&setup](const Settings& settings) -> DeviceFactory {
    setup.mailbox_port = settings.integer("port", 0, UINT16_MAX);
    return [](BoardResources& /*board*/) { return std::make_unique<Mailbox>(); };
  });

  for (const int number : {1, 2}) {
    const std::string name = "i2cBus" + std::to_string(number);
    if (const auto bus = configuration.named(name.c_str()))
      setup.i2c_buses[number] = bus->text("path");
  }
  return setup;
}

}  // namespace sinew::hal::trik
