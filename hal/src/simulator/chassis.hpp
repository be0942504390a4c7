// The robot's body among the walls. It knows no clock, no ports and no threads.
#pragma once

#include <vector>

#include "simulator/dimensions.hpp"
#include "simulator/geometry.hpp"

namespace sinew::hal {

/// A range sensor on a robot that faces along x from the origin.
struct RangeFinder {
  RangeFinder(const Pose& mount, Beam beam);

  Sector sector;
  double range;
};

class Chassis {
 public:
  explicit Chassis(const World& world);

  /// Drives with the wheels turning at these speeds, in degrees a second. A step that would end in
  /// a wall is not taken.
  void drive(double left, double right, double seconds);

  [[nodiscard]] Pose pose() const;
  [[nodiscard]] int collisions() const { return collisions_; }
  /// The distance to the nearest wall in view, or else the finder's range.
  [[nodiscard]] double measure(const RangeFinder& finder) const;

 private:
  /// Returns false if a wall is in the way.
  bool step(double distance, double turn);

  std::vector<Box> walls_;
  Box body_;
  double heading_;  // radians
  int collisions_ = 0;
  double clear_run_;  // seconds since a wall was last in the way
};

}  // namespace sinew::hal
