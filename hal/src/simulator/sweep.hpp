// What a lidar sees in one turn.
#pragma once

#include "simulator/walls.hpp"

namespace sinew::hal::sim {

/// For each degree clockwise from a direction.
using Distances = std::array<double, 360>;

/// How far each ray goes until its first wall, or else `range`.
Distances sweep(const Walls& walls, const Ray& ahead, double range);

}  // namespace sinew::hal::sim
