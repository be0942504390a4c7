// Plane geometry for worlds and the simulator.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <sinew/hal/world.hpp>
#include <span>

namespace sinew::hal::sim {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, double factor) { return {a.x * factor, a.y * factor}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double squared(Point a) { return dot(a, a); }

constexpr double radians(double degrees) { return degrees * std::numbers::pi / 180; }
constexpr double degrees(double radians) { return radians * 180 / std::numbers::pi; }

/// The unit vector at an angle, in radians.
inline Point direction(double angle) { return {std::cos(angle), std::sin(angle)}; }
/// `point` turned about the origin by the angle of the unit vector `by`.
inline Point turned(Point point, Point by) {
  return {point.x * by.x - point.y * by.y, point.x * by.y + point.y * by.x};
}
/// A vector's coordinates along the unit vector `axis` and across it.
inline Point seen_along(Point vector, Point axis) { return turned(vector, {axis.x, -axis.y}); }
/// A quarter turn clockwise.
inline Point across(Point axis) { return {-axis.y, axis.x}; }

/// A place and a direction, which is a unit vector.
struct Ray {
  Point origin;
  Point axis;

  static Ray along(const Pose& pose) { return {pose.position, direction(radians(pose.heading))}; }
  /// Transforms `mount`, which is relative to this ray, into world coordinates.
  [[nodiscard]] Ray carrying(const Ray& mount) const {
    return {origin + turned(mount.origin, axis), turned(mount.axis, axis)};
  }
};

/// An axis-aligned bounding box, which is empty by default.
struct Bounds {
  Point low{kInfinity, kInfinity};
  Point high{-kInfinity, -kInfinity};

  static Bounds around(Point centre, Point half) { return {centre - half, centre + half}; }
  static Bounds around(Point centre, double half) { return around(centre, {half, half}); }
  /// The rectangle with these two opposite corners, in either order.
  static Bounds between(Point a, Point b) {
    return {{std::min(a.x, b.x), std::min(a.y, b.y)}, {std::max(a.x, b.x), std::max(a.y, b.y)}};
  }

  void add(Point point) { add({point, point}); }
  void add(const Bounds& other) {
    low = {std::min(low.x, other.low.x), std::min(low.y, other.low.y)};
    high = {std::max(high.x, other.high.x), std::max(high.y, other.high.y)};
  }
  [[nodiscard]] Bounds grown(double by) const {
    return {low - Point{by, by}, high + Point{by, by}};
  }
  [[nodiscard]] Point centre() const { return (low + high) * 0.5; }
  [[nodiscard]] Point size() const { return high - low; }
  [[nodiscard]] bool meets(const Bounds& other) const {
    return low.x <= other.high.x && other.low.x <= high.x && low.y <= other.high.y &&
           other.low.y <= high.y;
  }
};

/// A rectangle at any angle.
struct Box {
  Point centre;
  Point axis;  // a unit vector
  Point half;  // its extent along the axis and across it

  static Box around(const Wall& wall);
  /// Half the length of its projection onto a line with that unit direction.
  [[nodiscard]] double reach(Point line) const {
    return half.x * std::abs(dot(axis, line)) + half.y * std::abs(dot(across(axis), line));
  }
  [[nodiscard]] Bounds bounds() const {
    return Bounds::around(centre, {reach({1, 0}), reach({0, 1})});
  }
  [[nodiscard]] Point local(Point vector) const { return seen_along(vector, axis); }
  /// This box, which is relative to `place`, in world coordinates.
  [[nodiscard]] Box carried_by(const Ray& place) const {
    const Ray carried = place.carrying({centre, axis});
    return {carried.origin, carried.axis, half};
  }
  /// In order around it.
  [[nodiscard]] std::vector<Point> corners() const;
};

/// How far one box would have to move to be clear of the other; 0 if they at most touch.
double overlap(const Box& a, const Box& b);

/// From a point to a rectangle about the origin with these half sides; 0 inside it.
inline double squared_distance(Point point, Point half) {
  return squared(
      {std::max(std::abs(point.x) - half.x, 0.0), std::max(std::abs(point.y) - half.y, 0.0)});
}

/// An endless sector of less than 180 degrees.
struct Sector {
  Point apex;
  Point first_edge;  // unit vectors; the second lies clockwise from the first
  Point second_edge;

  /// `half_width` is the unit vector at the angle between the ray and each edge.
  static Sector around(const Ray& ray, Point half_width) {
    return {ray.origin, turned(ray.axis, {half_width.x, -half_width.y}),
            turned(ray.axis, half_width)};
  }
};

/// From the apex to the nearest point of the box within the sector; kInfinity if there is none.
double squared_distance_within(const Sector& sector, const Box& box);

bool contains(const Region& region, Point point);
/// Whether the region holds all, or any part, of the convex polygon with these corners.
bool contains_all(const Region& region, std::span<const Point> corners);
bool contains_any(const Region& region, std::span<const Point> corners);
Bounds bounds_of(const Region& region);

}  // namespace sinew::hal::sim
