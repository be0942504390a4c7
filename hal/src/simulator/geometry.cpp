#include "simulator/geometry.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace sinew::hal {
namespace {

constexpr double kNowhere = std::numeric_limits<double>::infinity();

/// A quarter turn clockwise.
Point across(Point axis) { return {-axis.y, axis.x}; }

/// Half the length of the box's shadow on a line.
double reach(const Box& box, Point line) {
  return box.half.x * std::abs(dot(box.axis, line)) +
         box.half.y * std::abs(dot(across(box.axis), line));
}

/// Cuts off the part of a segment that lies behind the line through the origin with this normal.
/// Returns false if nothing is left.
bool clip(Point& begin, Point& end, Point normal) {
  const double first = dot(begin, normal);
  const double second = dot(end, normal);
  if (first < 0 && second < 0) return false;
  if (first < 0 || second < 0) {
    const Point crossing = begin + (end - begin) * (first / (first - second));
    (first < 0 ? begin : end) = crossing;
  }
  return true;
}

double squared_distance_from_origin(Point begin, Point end) {
  const Point span = end - begin;
  const double squared_length = dot(span, span);
  const double share = squared_length > 0 ? -dot(begin, span) / squared_length : 0;
  const Point nearest = begin + span * std::clamp(share, 0.0, 1.0);
  return dot(nearest, nearest);
}

}  // namespace

Point direction(double angle) { return {std::cos(angle), std::sin(angle)}; }

Box Box::around(const Wall& wall) {
  const Point span = wall.end - wall.begin;
  const double length = std::hypot(span.x, span.y);
  return {.centre = wall.begin + span * 0.5,
          .axis = length > 0 ? span * (1 / length) : Point{1, 0},
          .half = {length / 2, wall.thickness / 2}};
}

// Two rectangles are apart exactly when their shadows are apart along a side of one of them.
bool overlap(const Box& a, const Box& b) {
  const std::array lines{b.axis, across(b.axis), a.axis, across(a.axis)};
  return std::ranges::all_of(lines, [&](Point line) {
    return std::abs(dot(b.centre - a.centre, line)) < reach(a, line) + reach(b, line);
  });
}

double distance_within(const Sector& sector, const Box& box) {
  const Point centre = box.centre - sector.apex;
  if (std::abs(dot(centre, box.axis)) <= box.half.x &&
      std::abs(dot(centre, across(box.axis))) <= box.half.y) {
    return 0;
  }
  const Point along = box.axis * box.half.x;
  const Point aside = across(box.axis) * box.half.y;
  const std::array corners{centre + along + aside, centre + along - aside, centre - along - aside,
                           centre - along + aside};
  double nearest = kNowhere;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    Point begin = corners[i];
    Point end = corners[(i + 1) % corners.size()];
    if (clip(begin, end, across(sector.first_edge)) &&
        clip(begin, end, across(sector.second_edge) * -1)) {
      nearest = std::min(nearest, squared_distance_from_origin(begin, end));
    }
  }
  return std::sqrt(nearest);
}

}  // namespace sinew::hal
