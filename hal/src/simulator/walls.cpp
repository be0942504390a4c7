#include "simulator/walls.hpp"

namespace sinew::hal::sim {
namespace {

std::vector<Box> boxes_around(const std::vector<Wall>& walls) {
  std::vector<Box> boxes(walls.size());
  std::ranges::transform(walls, boxes.begin(), Box::around);
  return boxes;
}

/// Whether some of a rectangle lies on the side of a line through the origin that `normal` shows.
bool reaches(Point centre, Point half, Point normal) {
  return dot(centre, normal) + half.x * std::abs(normal.x) + half.y * std::abs(normal.y) >= 0;
}

}  // namespace

Walls::Walls(const std::vector<Wall>& walls)
    : boxes_(boxes_around(walls)),
      // The margin keeps rounding from hiding a wall that a ray only grazes.
      tree_(boxes_, [](const Box& box) { return box.bounds().grown(1e-6); }) {}

template <class Measure, class MayBeat>
double Walls::least(Point from, double limit, std::size_t& hint, Measure measure,
                    MayBeat may_beat) const {
  if (boxes_.empty()) return limit;
  const std::size_t tried = hint;
  double best = std::min(limit, measure(boxes_[tried]));
  tree_.search(
      from, [&](Point centre, Point half) { return may_beat(centre, half, best); },
      [&](std::size_t index) {
        if (index == tried) return;
        const double found = measure(boxes_[index]);
        if (found >= best) return;
        best = found;
        hint = index;
      });
  return best;
}

double Walls::nearest(const Sector& sector, double range, std::size_t& hint) const {
  const Point clockwise = across(sector.first_edge);
  const Point anticlockwise = across(sector.second_edge) * -1;
  const Point ahead = sector.first_edge + sector.second_edge;
  return std::sqrt(least(
      sector.apex, range * range, hint,
      [&](const Box& box) { return squared_distance_within(sector, box); },
      [&](Point centre, Point half, double best) {
        return squared_distance(centre, half) < best && reaches(centre, half, clockwise) &&
               reaches(centre, half, anticlockwise) && reaches(centre, half, ahead);
      }));
}

double Walls::first(const Ray& ray, double range, std::size_t& hint) const {
  const Point side = across(ray.axis);
  return least(
      ray.origin, range, hint, [&](const Box& box) { return distance_along(ray, box); },
      [&](Point centre, Point half, double best) {
        return reaches(centre, half, side) && reaches(centre, half, side * -1) &&
               reaches(centre, half, ray.axis) && squared_distance(centre, half) < best * best;
      });
}

bool Walls::touch(Point centre, double radius) const {
  const auto near = [radius](Point offset, Point half) {
    return squared_distance(offset, half) <= radius * radius;
  };
  bool touching = false;
  tree_.search(centre, near, [&](std::size_t index) {
    const Box& box = boxes_[index];
    touching = touching || near(box.local(box.centre - centre), box.half);
  });
  return touching;
}

}  // namespace sinew::hal::sim
