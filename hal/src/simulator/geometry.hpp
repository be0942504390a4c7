// Plane geometry for the simulator.
#pragma once

#include <numbers>
#include <sinew/hal/world.hpp>

namespace sinew::hal {

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, double factor) { return {a.x * factor, a.y * factor}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }

constexpr double radians(double degrees) { return degrees * std::numbers::pi / 180; }
constexpr double degrees(double radians) { return radians * 180 / std::numbers::pi; }

/// The unit vector at an angle, in radians.
Point direction(double angle);
/// `point` turned about the origin by the angle of the unit vector `by`.
inline Point turned(Point point, Point by) {
  return {point.x * by.x - point.y * by.y, point.x * by.y + point.y * by.x};
}

/// A rectangle at any angle.
struct Box {
  Point centre;
  Point axis;  // a unit vector
  Point half;  // its extent along the axis and across it

  static Box around(const Wall& wall);
};

/// Boxes that only touch do not overlap.
bool overlap(const Box& a, const Box& b);

/// An endless sector of less than 180 degrees.
struct Sector {
  Point apex;
  Point first_edge;  // unit vectors; the second lies clockwise from the first
  Point second_edge;
};

/// From the apex to the nearest point of the box within the sector. Infinite if there is none.
double distance_within(const Sector& sector, const Box& box);

}  // namespace sinew::hal
