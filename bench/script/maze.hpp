// `sinew run` in a generated maze of 2,000 walls. Each figure is a median of `runs` whole runs.
#pragma once

#include "measure.hpp"

namespace bench {

/// Milliseconds for an empty program, without and with a PNG of the run.
double load_maze(Count runs);
double draw_maze(Count runs);

/// Milliseconds for each simulated second of a 10 ms loop that roams by range sensors or by lidar.
double roam_maze_by_range(Count runs);
double roam_maze_by_lidar(Count runs);

}  // namespace bench
