// Turns walls and items into rectangles, and searches those for range and touch sensors.
#include "sim/walls.hpp"

namespace sinew::hal::sim {
namespace {

/// A circle is a regular polygon of twice this many sides, which for Studio's ball is out by a
/// quarter of a millimetre. Each rectangle joins two opposite sides.
constexpr int kRectanglesInCircle = 16;

void add_item(std::vector<Box>& boxes, const Item& item) {
  const double half = item.size / 2;
  if (item.shape == Item::Shape::square) {
    return boxes.push_back({item.pose.position, Ray::along(item.pose).axis, {half, half}});
  }
  constexpr double kTurn = std::numbers::pi / kRectanglesInCircle;
  for (int i = 0; i < kRectanglesInCircle; ++i) {
    boxes.push_back({item.pose.position, direction(i * kTurn), {half, half * std::tan(kTurn / 2)}});
  }
}

/// Whether some of a rectangle lies on the side of a line through the origin that `normal` shows.
bool reaches(Point centre, Point half, Point normal) {
  return dot(centre, normal) + half.x * std::abs(normal.x) + half.y * std::abs(normal.y) >= 0;
}

}  // namespace

std::vector<Box> solids_of(const World& world) {
  std::vector<Box> boxes(world.walls.size());
  std::ranges::transform(world.walls, boxes.begin(), Box::around);
  for (const Item& item : world.items) add_item(boxes, item);
  return boxes;
}

Walls::Walls(const World& world)
    : boxes_(solids_of(world)),
      // The margin keeps rounding from hiding a wall that a ray only grazes.
      tree_(boxes_, [](const Box& box) { return box.bounds().grown(1e-6); }) {}

double Walls::nearest(const Sector& sector, double range, std::size_t& hint) const {
  if (boxes_.empty()) return range;
  const std::size_t tried = hint;
  double best = std::min(range * range, squared_distance_within(sector, boxes_[tried]));

  const Point clockwise = across(sector.first_edge);
  const Point anticlockwise = across(sector.second_edge) * -1;
  const Point ahead = sector.first_edge + sector.second_edge;
  const auto may_beat = [&](Point centre, Point half) {
    return squared_distance(centre, half) < best && reaches(centre, half, clockwise) &&
           reaches(centre, half, anticlockwise) && reaches(centre, half, ahead);
  };
  tree_.search(sector.apex, may_beat, [&](std::size_t index) {
    if (index == tried) return;
    const double found = squared_distance_within(sector, boxes_[index]);
    if (found >= best) return;
    best = found;
    hint = index;
  });
  return std::sqrt(best);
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
