// From a configuration to the board's devices, in two steps: a plan, and then its making.
#pragma once

#include "trik/board_resources.hpp"
#include "trik/configuration.hpp"

namespace sinew::hal::trik {

/// Opens a device. It may wait, and throws if the hardware is not there.
using Maker = std::function<std::unique_ptr<Device>(Parts&)>;

// Each checks a device's settings and touches no hardware, so a bad configuration changes nothing.

Maker plan_motor(const Settings& settings);
Maker plan_encoder(const Settings& settings);
Maker plan_analog_sensor(const Settings& settings);
Maker plan_battery(const Settings& settings);

Maker plan_servo(const Settings& settings);
Maker plan_pwm_capture(const Settings& settings);
Maker plan_digital_sensor(const Settings& settings);
Maker plan_led(const Settings& settings);

Maker plan_sonar(const Settings& settings);
Maker plan_keys(const Settings& settings);
Maker plan_imu(const Settings& settings);
Maker plan_lidar(const Settings& settings);
Maker plan_fifo(const Settings& settings);
Maker plan_gamepad(const Settings& settings);

Maker plan_line_sensor(const Settings& settings);
Maker plan_object_sensor(const Settings& settings);
Maker plan_color_sensor(const Settings& settings);
Maker plan_sound_sensor(const Settings& settings);
Maker plan_camera(const Settings& settings);

Maker plan_display(const Settings& settings);
Maker plan_speaker(const Configuration& configuration);

/// Whichever of those suits a port's class.
Maker plan_port(const Settings& settings);

struct BoardPlan {
  struct Entry {
    std::string port;
    std::string type;
    Maker make;
  };

  std::vector<std::string> scripts;
  Coprocessor coprocessor;
  std::vector<Entry> devices{};
  std::map<int, std::string> i2c_buses{};
  std::optional<int> mailbox_port{};
};

BoardPlan plan_board(const Configuration& configuration);

}  // namespace sinew::hal::trik
