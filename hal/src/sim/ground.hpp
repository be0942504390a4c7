// Draws what stands still in a world, for the picture of a run and for its replay.
#pragma once

#include "sim/floor.hpp"

namespace sinew::hal::sim {

/// The size of the text on a map, in its pixels.
inline constexpr double kMapTextSize = 14;

/// Around the floor's paint and pictures, the walls, the visible regions and the robot's start.
[[nodiscard]] Bounds ground_bounds(const World& world, const Floor& floor);
/// Draws the floor, the regions and the walls in `area`, on a canvas that counts centimetres.
/// `pixel` is the size of the map's pixels, which lines and text go by.
void draw_ground(const Canvas& canvas, const World& world, const Floor& floor, const Bounds& area,
                 double pixel);

}  // namespace sinew::hal::sim
