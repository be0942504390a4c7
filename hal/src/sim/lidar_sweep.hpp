// Computes what a lidar sees in one turn.
#pragma once

#include "sim/walls.hpp"

namespace sinew::hal::sim {

/// A distance for each degree, clockwise from a given direction.
using Distances = std::array<double, 360>;

/// The distance to the nearest wall within half a degree of each direction, or else `range`.
Distances sweep(const Walls& walls, const Ray& ahead, double range);

}  // namespace sinew::hal::sim
