#include "simulator/chassis.hpp"

namespace sinew::hal::sim {

Chassis::Chassis(const Walls& walls, const Pose& start)
    : walls_(walls),
      near_walls_(walls.tree(), kBodySide / std::numbers::sqrt2),
      body_{.centre = start.position,
            .axis = direction(radians(start.heading)),
            .half = {kBodySide / 2, kBodySide / 2}},
      heading_(radians(start.heading)) {}

// The middle of the axle follows an arc, whose chord points halfway through the turn.
bool Chassis::step(double left, double right, double seconds) {
  const double distance = radians(left + right) / 2 * kWheelDiameter / 2 * seconds;
  const double turn = radians(turn_rate(left, right)) * seconds;
  Box moved = body_;
  if (turn == 0) {
    moved.centre = body_.centre + body_.axis * distance;
  } else {
    const Point half_turn = direction(turn / 2);
    const Point chord = turned(body_.axis, half_turn);
    moved.axis = turned(chord, half_turn);
    moved.centre = body_.centre + chord * (2 * half_turn.y * distance / turn) +
                   (moved.axis - body_.axis) * kAxleBehindCentre;
  }
  // Sliding along a wall changes the overlap only by rounding.
  constexpr double kRounding = 1e-9;
  for (const std::size_t wall : near_walls_.around(moved.centre)) {
    const double depth = overlap(moved, walls_[wall]);
    if (depth > 0 && depth > overlap(body_, walls_[wall]) + kRounding) return false;
  }
  body_ = moved;
  heading_ += turn;
  return true;
}

bool Chassis::is_in_a_wall() {
  // Studio saves places to a thousandth of a centimetre or so.
  constexpr double kFlush = 0.01;
  return std::ranges::any_of(near_walls_.around(body_.centre), [this](std::size_t wall) {
    return overlap(body_, walls_[wall]) > kFlush;
  });
}

}  // namespace sinew::hal::sim
