// What each sensor reads, by Studio's rules. The model is locked for every call.
#pragma once

#include <functional>
#include <sinew/hal/imu.hpp>
#include <sinew/hal/sensors.hpp>

#include "sim/model.hpp"

namespace sinew::hal::sim {

/// Each call of the result takes a reading.
std::function<int()> make_sense(Model& model, const SensorMount& mount);

Scan scan(Model& model);
Rotation rotation(const Model& model);
Acceleration acceleration(const Model& model);

LineSighting see_line(Model& model);
ObjectSighting see_object(Model& model);
ColorGrid see_colors(Model& model);
/// The mean of the middle of the camera's view.
Color see_middle(Model& model);
Photo take_photo(Model& model);
ColorRange range_around(Color color);

}  // namespace sinew::hal::sim
