// Each ray is a sector one degree wide, as in Studio. One search of the tree of walls serves all
// the rays. It goes outwards from the lidar, each wall shortens the rays that it crosses, and
// whatever lies behind rays that are already shorter is skipped. So the cost depends only on the
// walls that are visible.
#include "sim/lidar_sweep.hpp"

namespace sinew::hal::sim {
namespace {

constexpr int kRays = std::tuple_size_v<Distances>;

/// The rays from `first` up to `end`. They count on past 359, into a second turn.
struct Fan {
  int first = 0;
  int end = kRays;

  /// Calls `fn(first, end)` for the one or two parts that lie within a turn, until it gives true.
  bool any_part(auto fn) const {
    return fn(first, std::min(end, kRays)) || (end > kRays && fn(0, end - kRays));
  }
};

/// A number for each edge between rays. Ray i lies between edges i and i + 1.
using Edges = std::array<double, kRays + 1>;

/// The edges' unit vectors, laid out so that the compiler can take several at once.
struct Directions {
  Directions() {
    for (std::size_t edge = 0; edge < x.size(); ++edge) {
      x[edge] = std::cos(radians(static_cast<double>(edge) - 0.5));
      y[edge] = std::sin(radians(static_cast<double>(edge) - 0.5));
    }
  }

  Edges x{};
  Edges y{};
};

/// An upper bound on the error of rough_bearing(), in degrees.
constexpr double kBearingError = 0.25;

/// From -180 to 180 degrees, at a fraction of the cost of std::atan2().
double rough_bearing(Point to) {
  const double slope = (std::abs(to.y) - std::abs(to.x)) / (std::abs(to.y) + std::abs(to.x));
  const double in_quadrant = 45 + slope * (45 + 15.64 * (1 - std::abs(slope)));
  return std::copysign(to.x < 0 ? 180 - in_quadrant : in_quadrant, to.y);
}

/// At least those rays that meet a rectangle along the axes, which must not hold the origin.
/// `ahead` is the direction of ray 0.
Fan fan_over(Point centre, Point half, Point ahead) {
  // Mirrored into the first quadrant, its outline is seen between these two corners.
  const Point mirror{std::copysign(1.0, centre.x), std::copysign(1.0, centre.y)};
  const Point low = Point{std::abs(centre.x), std::abs(centre.y)} - half;
  const Point high = low + half * 2;
  const auto bearing = [&](Point corner) {
    return rough_bearing(seen_along({corner.x * mirror.x, corner.y * mirror.y}, ahead));
  };
  double from = bearing({low.y > 0 ? high.x : low.x, low.y});
  double to = bearing({low.x, low.x > 0 ? high.y : low.y});
  if (mirror.x != mirror.y) std::swap(from, to);
  from -= 0.5 + kBearingError;
  to += 0.5 + kBearingError;
  if (from < -1) from += 360, to += 360;
  if (to < from) to += 360;
  return {static_cast<int>(from + 1), static_cast<int>(to + 1)};
}

class Sweep {
 public:
  Sweep(const Ray& lidar, double range) : lidar_(lidar), range_(range) { distances_.fill(range); }

  /// Whether something in a rectangle, as fan_over() takes it, could shorten a ray.
  [[nodiscard]] std::optional<Fan> in_sight(Point centre, Point half, Point ahead) const {
    const double gap = squared_distance(centre, half);
    if (gap >= range_ * range_) return std::nullopt;
    if (gap == 0) return Fan{};
    const Fan fan = fan_over(centre, half, ahead);
    const bool is_reached = fan.any_part([&](int first, int end) {
      return std::any_of(distances_.begin() + first, distances_.begin() + end,
                         [gap](double distance) { return distance * distance > gap; });
    });
    return is_reached ? std::optional(fan) : std::nullopt;
  }

  // A wall's nearest point within a ray lies on one of the ray's edges, or is its nearest of all.
  // In the wall's own frame, an edge is inside while it is between both pairs of sides.
  void shorten_by(const Box& wall) {
    static const Directions directions;
    const Point centre = wall.local(wall.centre - lidar_.origin);
    const Point ahead = wall.local(lidar_.axis);
    const Point half = wall.half;
    const std::optional<Fan> fan = in_sight(centre, half, ahead);
    if (!fan) return;
    fan->any_part([&](int first_ray, int end_ray) {
      const auto first = static_cast<std::size_t>(first_ray);
      const auto end = static_cast<std::size_t>(end_ray);
      Edges hits;  // NOLINT(*-member-init): filled as it is used
      for (std::size_t edge = first; edge <= end; ++edge) {
        const Point pace = turned({directions.x[edge], directions.y[edge]}, ahead);
        double enters = 0;
        double leaves = kInfinity;
        // An edge along a side gives infinities, or a NaN that std::max() and std::min() drop.
        const auto cross = [&](double middle, double reach, double speed) {
          const double time = 1 / speed;
          enters = std::max(enters, (middle - std::copysign(reach, speed)) * time);
          leaves = std::min(leaves, (middle + std::copysign(reach, speed)) * time);
        };
        cross(centre.x, half.x, pace.x);
        cross(centre.y, half.y, pace.y);
        hits[edge] = enters <= leaves ? enters : kInfinity;
      }
      for (std::size_t ray = first; ray < end; ++ray) {
        const double hit = hits[ray] < hits[ray + 1] ? hits[ray] : hits[ray + 1];
        const double before = distances_[ray];
        distances_[ray] = hit < before ? hit : before;
      }
      return false;
    });
    const Point inside{std::clamp(centre.x, -half.x, half.x),
                       std::clamp(centre.y, -half.y, half.y)};
    shorten_to(seen_along(centre - inside, ahead));
  }

  [[nodiscard]] const Distances& distances() const { return distances_; }

 private:
  /// Shortens the ray that holds a point, which is given in the lidar's own frame.
  void shorten_to(Point point) {
    const auto ray =
        static_cast<std::size_t>(degrees(std::atan2(point.y, point.x)) + 360.5) % kRays;
    distances_[ray] = std::min(distances_[ray], std::sqrt(squared(point)));
  }

  Ray lidar_;
  double range_;
  Distances distances_{};
};

}  // namespace

Distances sweep(const Walls& walls, const Ray& ahead, double range) {
  Sweep turn(ahead, range);
  walls.tree().search(
      ahead.origin,
      [&](Point centre, Point half) { return turn.in_sight(centre, half, ahead.axis).has_value(); },
      [&](std::size_t wall) { turn.shorten_by(walls[wall]); });
  return turn.distances();
}

}  // namespace sinew::hal::sim
