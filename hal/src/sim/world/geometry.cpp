// Overlap, distance and containment tests for rectangles, sectors and regions.
#include "sim/world/geometry.hpp"

namespace sinew::hal::sim {
namespace {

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

/// Whether a point lies in the rectangle or ellipse about the origin with these half sides.
bool inside(Region::Shape shape, Point half, Point point) {
  if (half.x <= 0 || half.y <= 0) return false;
  if (shape == Region::Shape::rectangle) return squared_distance(point, half) == 0;
  return squared({point.x / half.x, point.y / half.y}) <= 1;
}

/// The outer or the inner edge of a region. Only a band has an inner one.
struct Contour {
  Contour(const Region& region, double margin)
      : shape(region.shape),
        centre(region.corner + region.size * 0.5),
        half(region.size * 0.5 + Point{margin, margin}) {}

  [[nodiscard]] bool holds(Point point) const { return inside(shape, half, point - centre); }
  [[nodiscard]] bool holds(std::span<const Point> corners) const {
    return std::ranges::all_of(corners, [this](Point corner) { return holds(corner); });
  }

  // They meet if a side of the polygon reaches into this, or if the polygon surrounds its centre.
  [[nodiscard]] bool meets(std::span<const Point> corners) const {
    Bounds box;
    for (const Point corner : corners) box.add(corner);
    if (half.x <= 0 || half.y <= 0 || !box.meets(Bounds::around(centre, half))) return false;
    bool surrounds = false;
    for (std::size_t i = 0; i < corners.size(); ++i) {
      const Point begin = corners[i] - centre;
      const Point end = corners[(i + 1) % corners.size()] - centre;
      if (is_reached_by(begin, end)) return true;
      surrounds ^= (begin.y > 0) != (end.y > 0) &&
                   begin.x + (end.x - begin.x) * begin.y / (begin.y - end.y) > 0;
    }
    return surrounds;
  }

  [[nodiscard]] bool is_reached_by(Point begin, Point end) const {
    if (shape == Region::Shape::ellipse) {
      return squared_distance_from_origin({begin.x / half.x, begin.y / half.y},
                                          {end.x / half.x, end.y / half.y}) <= 1;
    }
    return overlap(Box::around({begin, end, 0}), {{}, {1, 0}, half}) > 0;
  }

  Region::Shape shape;
  Point centre;
  Point half;
};

}  // namespace

std::vector<Point> Box::corners() const {
  const Point along = axis * half.x;
  const Point aside = across(axis) * half.y;
  return {centre + along + aside, centre - along + aside, centre - along - aside,
          centre + along - aside};
}

Box Box::around(const Wall& wall) {
  const Point span = wall.end - wall.begin;
  const double length = std::hypot(span.x, span.y);
  const double half_width = wall.thickness / 2;
  // In Studio a wall without a length is a square post.
  if (length == 0) return {.centre = wall.begin, .axis = {1, 0}, .half = {half_width, half_width}};
  return {.centre = wall.begin + span * 0.5,
          .axis = span * (1 / length),
          .half = {length / 2, half_width}};
}

// The separating axis test: two rectangles are apart exactly when their projections are apart along
// a side of one of them.
double overlap(const Box& a, const Box& b) {
  double depth = kInfinity;
  for (const Point line : {across(b.axis), b.axis, a.axis, across(a.axis)}) {
    const double apart = std::abs(dot(b.centre - a.centre, line));
    depth = std::min(depth, a.reach(line) + b.reach(line) - apart);
    if (depth <= 0) return 0;
  }
  return depth;
}

double squared_distance_within(const Sector& sector, const Box& box) {
  const Point centre = box.centre - sector.apex;
  const Point seen = box.local(centre);
  const Point along = box.axis * std::copysign(box.half.x, seen.x);
  const Point aside = across(box.axis) * std::copysign(box.half.y, seen.y);
  const auto side = [&](Point begin, Point end) {
    const bool in_view = clip(begin, end, across(sector.first_edge)) &&
                         clip(begin, end, across(sector.second_edge) * -1);
    return in_view ? squared_distance_from_origin(begin, end) : kInfinity;
  };
  // Only the one or two sides that face the apex can hold the nearest point.
  const bool faces_end = std::abs(seen.x) > box.half.x;
  const bool faces_flank = std::abs(seen.y) > box.half.y;
  if (!faces_end && !faces_flank) return 0;
  const Point corner = centre - along - aside;
  return std::min(faces_end ? side(corner, corner + aside * 2) : kInfinity,
                  faces_flank ? side(corner, corner + along * 2) : kInfinity);
}

bool contains(const Region& region, Point point) {
  return Contour(region, region.band / 2).holds(point) &&
         (region.band <= 0 || !Contour(region, -region.band / 2).holds(point));
}

bool contains_all(const Region& region, std::span<const Point> corners) {
  return Contour(region, region.band / 2).holds(corners) &&
         (region.band <= 0 || !Contour(region, -region.band / 2).meets(corners));
}

bool contains_any(const Region& region, std::span<const Point> corners) {
  return Contour(region, region.band / 2).meets(corners) &&
         (region.band <= 0 || !Contour(region, -region.band / 2).holds(corners));
}

Bounds bounds_of(const Region& region) {
  return Bounds{region.corner, region.corner + region.size}.grown(region.band / 2);
}

}  // namespace sinew::hal::sim
