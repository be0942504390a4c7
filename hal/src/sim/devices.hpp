// The simulated robot's devices.
#pragma once

#include <sinew/hal/robot.hpp>

#include "sim/model.hpp"

namespace sinew::hal::sim {

/// Gives the robot motors, the display, the LED, the speaker, the marker and the mailbox.
void attach_outputs(Robot& robot, Model& model);
/// Gives it the sensors whose ports are fixed.
void attach_built_in_sensors(Robot& robot, Model& model);

/// Null for a type that is no sensor's.
std::unique_ptr<Device> make_sensor(Model& model, const std::string& port, std::string_view type);
std::unique_ptr<Device> make_servo(const std::string& port, Servo::Range range);

/// TRIK's name for it, which make_sensor() takes. Empty for SensorType::none.
std::string_view type_name(SensorType type);

}  // namespace sinew::hal::sim
