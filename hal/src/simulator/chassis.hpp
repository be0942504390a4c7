// The robot's body among the walls. It knows no clock, no ports and no threads.
#pragma once

#include "simulator/walls.hpp"
#include "world/dimensions.hpp"

namespace sinew::hal::sim {

class Chassis {
 public:
  Chassis(const Walls& walls, const Pose& start);

  /// Takes one step with the wheels turning at these speeds, in degrees a second. Returns false,
  /// and stays, if a wall is in the way. A body that starts in a wall may drive out of it.
  bool step(double left, double right, double seconds);

  /// From the centre, along the heading.
  [[nodiscard]] Ray place() const { return {body_.centre, body_.axis}; }
  [[nodiscard]] Pose pose() const { return {body_.centre, std::remainder(degrees(heading_), 360)}; }
  /// In degrees a second, clockwise.
  static double turn_rate(double left, double right) {
    return (left - right) * kWheelDiameter / 2 / kTrack;
  }
  [[nodiscard]] bool is_in_a_wall();

 private:
  const Walls& walls_;
  Neighbourhood near_walls_;
  Box body_;
  double heading_;  // radians
};

}  // namespace sinew::hal::sim
