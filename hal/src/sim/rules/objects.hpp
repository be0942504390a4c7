// Everything that rules can name: the robot, its devices, and the world's things.
#pragma once

#include <sinew/hal/robot.hpp>

#include "sim/rules/outputs.hpp"

namespace sinew::hal::sim {

/// By name, such as "robot1.A1". A device with aliases has several names. A name has a null object
/// if it is that of a port without a device.
using Objects = std::map<std::string, std::shared_ptr<const Object>, std::less<>>;

/// The arguments must outlive the objects, which may be used only with the model locked.
Objects make_objects(Model& model, const Robot& robot, Outputs& outputs);

}  // namespace sinew::hal::sim
