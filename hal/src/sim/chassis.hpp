// The robot's body: its differential-drive motion, and its collisions with walls. It knows nothing
// of clocks, ports or threads.
#pragma once

#include "sim/walls.hpp"
#include "sim/world/dimensions.hpp"

namespace sinew::hal::sim {

/// The rectangle of a sensor, on a robot at the origin that faces along x.
Box casing_of(const SensorMount& mount);

class Chassis {
 public:
  Chassis(const Walls& walls, const World& world);

  /// Takes one step with the wheels turning at these speeds, in degrees a second. Returns false,
  /// and stays, if a wall is in the way. A body that starts in a wall may drive out of it.
  bool step(double left, double right, double seconds);
  /// Turns it on the spot, whatever is in the way. In degrees.
  void turn_to(double heading);

  /// The position of the body's centre, and the direction of its heading.
  [[nodiscard]] Ray place() const { return place_; }
  /// In degrees, which count on past a full turn.
  [[nodiscard]] double heading() const { return degrees(heading_); }
  [[nodiscard]] Pose pose() const { return {place_.origin, std::remainder(heading(), 360)}; }
  /// In degrees a second, clockwise.
  [[nodiscard]] double turn_rate(double left, double right) const {
    return (left - right) * drive_.wheel_radius / drive_.track;
  }
  [[nodiscard]] bool is_in_a_wall();

 private:
  /// How deep the robot's deepest part would be in the wall, with the robot at `place`.
  [[nodiscard]] double depth_in(const Box& wall, const Ray& place) const;

  const Walls& walls_;
  const Drive drive_;
  /// What collides: the body and the sensors that stick out, for a robot at the origin along x.
  const std::vector<Box> parts_;
  /// From the centre to the furthest corner of any part.
  const double reach_;
  Neighbourhood near_walls_;
  Ray place_;
  double heading_;  // radians
};

}  // namespace sinew::hal::sim
