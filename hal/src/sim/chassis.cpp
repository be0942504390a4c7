// Moves the body one step at a time, and refuses a step that would take it deeper into a wall.
#include "sim/chassis.hpp"

namespace sinew::hal::sim {
namespace {

/// The rectangle of a device that collides in Studio, in pixels and in the device's own frame.
struct Casing {
  Point half;
  /// How far its centre lies behind the device's place.
  double setback = 0;
};
constexpr Casing kRangeCasing{{9, 18}, 9};
constexpr Casing kLightCasing{{6, 6}};
constexpr Casing kTouchCasing{{12.5, 5}};
constexpr Casing kCameraCasing{{9, 9}};
constexpr Casing kLidarCasing{{18, 18}};

Box mounted(const Pose& pose, const Casing& casing) {
  const Ray mount = Ray::along(pose);
  return {mount.origin - mount.axis * (casing.setback * kPixel), mount.axis, casing.half * kPixel};
}

std::vector<Box> parts_of(const World& world) {
  const Point half_body = world.body_size * 0.5;
  std::vector<Box> parts{{.centre = {}, .axis = {1, 0}, .half = half_body}};
  const auto add = [&](const Box& part) {
    const Bounds bounds = part.bounds();
    if (squared_distance(bounds.low, half_body) + squared_distance(bounds.high, half_body) >
        1e-12) {
      parts.push_back(part);
    }
  };
  for (const auto& [port, mount] : world.sensors) {
    if (mount.type != SensorType::none) add(casing_of(mount));
  }
  if (world.equipment && world.equipment->camera) add(mounted(world.camera, kCameraCasing));
  if (world.equipment && world.equipment->lidar) add(mounted(world.lidar, kLidarCasing));
  return parts;
}

double reach_of(const std::vector<Box>& parts) {
  double reach = 0;
  for (const Box& part : parts) {
    reach = std::max(reach, std::sqrt(squared(part.centre)) + std::sqrt(squared(part.half)));
  }
  return reach;
}

}  // namespace

Box casing_of(const SensorMount& mount) {
  return mounted(mount.pose, mount.type == SensorType::light   ? kLightCasing
                             : mount.type == SensorType::touch ? kTouchCasing
                                                               : kRangeCasing);
}

Chassis::Chassis(const Walls& walls, const World& world)
    : walls_(walls),
      drive_(world.body_size),
      parts_(parts_of(world)),
      reach_(reach_of(parts_)),
      near_walls_(walls.tree(), reach_),
      place_(Ray::along(world.start)),
      heading_(radians(world.start.heading)) {}

// The middle of the axle follows an arc, whose chord points halfway through the turn.
bool Chassis::step(double left, double right, double seconds) {
  const double distance = radians(left + right) / 2 * drive_.wheel_radius * seconds;
  const double turn = radians(turn_rate(left, right)) * seconds;
  Ray moved = place_;
  if (turn == 0) {
    moved.origin = place_.origin + place_.axis * distance;
  } else {
    const Point half_turn = direction(turn / 2);
    const Point chord = turned(place_.axis, half_turn);
    moved.axis = turned(chord, half_turn);
    moved.origin = place_.origin + chord * (2 * half_turn.y * distance / turn) +
                   (moved.axis - place_.axis) * drive_.axle_behind_centre;
  }
  // Sliding along a wall changes the overlap only by rounding.
  constexpr double kRounding = 1e-9;
  for (const std::size_t wall : near_walls_.around(moved.origin)) {
    const double depth = depth_in(walls_[wall], moved);
    if (depth > 0 && depth > depth_in(walls_[wall], place_) + kRounding) return false;
  }
  place_ = moved;
  heading_ += turn;
  return true;
}

void Chassis::turn_to(double heading) {
  heading_ = radians(heading);
  place_.axis = direction(heading_);
}

bool Chassis::is_in_a_wall() {
  // Studio saves places to a thousandth of a centimetre or so.
  constexpr double kFlush = 0.01;
  return std::ranges::any_of(near_walls_.around(place_.origin), [this](std::size_t wall) {
    return depth_in(walls_[wall], place_) > kFlush;
  });
}

double Chassis::depth_in(const Box& wall, const Ray& place) const {
  if (squared_distance(wall.local(wall.centre - place.origin), wall.half) >= reach_ * reach_) {
    return 0;
  }
  double depth = 0;
  for (const Box& part : parts_) {
    depth = std::max(depth, overlap(part.carried_by(place), wall));
  }
  return depth;
}

}  // namespace sinew::hal::sim
