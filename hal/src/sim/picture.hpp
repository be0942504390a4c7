// Drawing a run.
#pragma once

#include <sinew/hal/simulator.hpp>

#include "sim/floor.hpp"
#include "sim/run_history.hpp"

namespace sinew::hal::sim {

struct Snapshot {
  Report report;
  Image screen;
  std::vector<Trail::Knot> trail{};
};

/// The bytes of the file.
std::string draw_picture(PictureFormat format, const World& world, const Floor& floor,
                         const Snapshot& snapshot);

}  // namespace sinew::hal::sim
