// Computes each simulated sensor's reading, by the rules of Studio's 2D model. The caller holds the
// model's lock.
#pragma once

#include <functional>
#include <sinew/hal/imu.hpp>
#include <sinew/hal/sensors.hpp>

#include "sim/model.hpp"

namespace sinew::hal::sim {

/// Returns a function that takes one reading of that sensor each time it is called.
std::function<int()> make_reader(Model& model, const SensorMount& mount);

Scan scan(Model& model);
Rotation rotation(const Model& model);
Acceleration acceleration(const Model& model);

LineSighting read_line_sensor(Model& model);
ObjectSighting read_object_sensor(Model& model);
ColorGrid read_color_sensor(Model& model);
/// The mean of the middle of the camera's view.
Color center_color(Model& model);
Photo take_photo(Model& model);
/// The range of colours that the camera matches when its target is `color`.
ColorRange range_around(Color color);

}  // namespace sinew::hal::sim
