// Draws the picture of a run: the world, the robot's path, its display and a few figures.
#pragma once

#include <sinew/hal/simulator.hpp>

#include "sim/floor.hpp"
#include "sim/run_history.hpp"

namespace sinew::hal::sim {

/// The state of a run, copied so that drawing needs no lock.
struct Snapshot {
  Report report;
  Image screen;
  std::vector<Trail::Waypoint> trail{};
};

/// Returns the contents of a PNG file of an opaque image.
std::string encode_png(Image image);

/// Returns the contents of an SVG or PNG file.
std::string draw_picture(PictureFormat format, const World& world, const Floor& floor,
                         const Snapshot& snapshot);

}  // namespace sinew::hal::sim
