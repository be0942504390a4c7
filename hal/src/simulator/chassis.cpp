#include "simulator/chassis.hpp"

#include <algorithm>
#include <cmath>

namespace sinew::hal {
namespace {

/// A robot that pushes against a wall creeps up on it in ever shorter steps. That is all one
/// collision, until it has driven freely for this many seconds.
constexpr double kClearOfWall = 10 * kStepSeconds;

}  // namespace

RangeFinder::RangeFinder(const Pose& mount, Beam beam)
    : sector{.apex = mount.position,
             .first_edge = direction(radians(mount.heading - beam.width / 2)),
             .second_edge = direction(radians(mount.heading + beam.width / 2))},
      range(beam.range) {}

Chassis::Chassis(const World& world)
    : body_{.centre = world.start.position,
            .axis = direction(radians(world.start.heading)),
            .half = {kBodySide / 2, kBodySide / 2}},
      heading_(radians(world.start.heading)),
      clear_run_(kClearOfWall) {
  walls_.reserve(world.walls.size());
  for (const Wall& wall : world.walls) walls_.push_back(Box::around(wall));
}

void Chassis::drive(double left, double right, double seconds) {
  if (left == 0 && right == 0) return;
  const double speed = radians(left + right) / 2 * kWheelDiameter / 2;
  const double turn_rate = radians(left - right) * kWheelDiameter / 2 / kTrack;
  while (seconds > 0) {
    const double length = walls_.empty() ? seconds : std::min(seconds, kStepSeconds);
    if (!step(speed * length, turn_rate * length)) {
      if (clear_run_ >= kClearOfWall) ++collisions_;
      clear_run_ = 0;
      return;  // every further step would be this one again
    }
    clear_run_ += length;
    seconds -= length;
  }
}

// The middle of the axle follows an arc, whose chord points halfway through the turn.
bool Chassis::step(double distance, double turn) {
  Box moved = body_;
  if (turn == 0) {
    moved.centre = body_.centre + body_.axis * distance;
  } else {
    const double chord = 2 * std::sin(turn / 2) * distance / turn;
    moved.axis = direction(heading_ + turn);
    moved.centre = body_.centre + direction(heading_ + turn / 2) * chord +
                   (moved.axis - body_.axis) * kAxleBehindCentre;
  }
  if (std::ranges::any_of(walls_, [&](const Box& wall) { return overlap(moved, wall); })) {
    return false;
  }
  body_ = moved;
  heading_ += turn;
  return true;
}

Pose Chassis::pose() const { return {body_.centre, std::remainder(degrees(heading_), 360)}; }

double Chassis::measure(const RangeFinder& finder) const {
  const Sector sector{.apex = body_.centre + turned(finder.sector.apex, body_.axis),
                      .first_edge = turned(finder.sector.first_edge, body_.axis),
                      .second_edge = turned(finder.sector.second_edge, body_.axis)};
  double nearest = finder.range;
  for (const Box& wall : walls_) nearest = std::min(nearest, distance_within(sector, wall));
  return nearest;
}

}  // namespace sinew::hal
