// From a configuration to the board's devices, in two steps. First each device's settings are
// checked and turned into a factory, which touches no hardware, so a bad configuration changes
// nothing. Then the factories are called, and open the devices.
#pragma once

#include "trik/board_resources.hpp"
#include "trik/configuration.hpp"

namespace sinew::hal::trik {

/// Opens a device. It may wait, and throws if the hardware is not there.
using DeviceFactory = std::function<std::unique_ptr<Device>(BoardResources&)>;

/// A factory that constructs a `Kind` from copies of `arguments`, followed by the board's
/// resources.
template <class Kind>
DeviceFactory factory_of(const auto&... arguments) {
  return [=](BoardResources& board) { return std::make_unique<Kind>(arguments..., board); };
}

// Each of these checks one kind of device's settings, and throws InputError if they are bad.

DeviceFactory motor_factory(const Settings& settings);
DeviceFactory encoder_factory(const Settings& settings);
DeviceFactory analog_sensor_factory(const Settings& settings);
DeviceFactory battery_factory(const Settings& settings);

DeviceFactory servo_factory(const Settings& settings);
DeviceFactory pwm_capture_factory(const Settings& settings);
DeviceFactory digital_sensor_factory(const Settings& settings);
DeviceFactory led_factory(const Settings& settings);

DeviceFactory sonar_factory(const Settings& settings);
DeviceFactory keys_factory(const Settings& settings);
DeviceFactory imu_factory(const Settings& settings);
DeviceFactory lidar_factory(const Settings& settings);
DeviceFactory fifo_factory(const Settings& settings);
DeviceFactory gamepad_factory(const Settings& settings);

DeviceFactory line_sensor_factory(const Settings& settings);
DeviceFactory object_sensor_factory(const Settings& settings);
DeviceFactory color_sensor_factory(const Settings& settings);
DeviceFactory sound_sensor_factory(const Settings& settings);
DeviceFactory camera_factory(const Settings& settings);

DeviceFactory display_factory(const Settings& settings);
DeviceFactory speaker_factory(const Configuration& configuration);

/// Chooses among those by the device class of a port.
DeviceFactory port_factory(const Settings& settings);

/// Everything that the configuration asks for, checked and ready to be opened.
struct BoardSetup {
  struct Entry {
    std::string port;
    std::string type;
    DeviceFactory make;
  };

  /// Shell scripts to run before any device is opened.
  std::vector<std::string> scripts;
  Coprocessor coprocessor;
  std::vector<Entry> devices{};
  /// The device files of the buses that are offered to programs, by number.
  std::map<int, std::string> i2c_buses{};
  std::optional<int> mailbox_port{};
};

BoardSetup check_board(const Configuration& configuration);

}  // namespace sinew::hal::trik
