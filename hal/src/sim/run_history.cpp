// Keeps the robot's path within its memory limit, and tracks the regions that it enters.
#include "sim/run_history.hpp"

namespace sinew::hal::sim {

void Trail::add(Waypoint waypoint) {
  if (waypoints_.size() == kMostWaypoints) spacing_ < kWidestSpacing ? coarsen() : drop_middle();
  waypoints_.push_back(waypoint);
}

// Keeps one point of each pair: the first, unless only the second changes the marker.
void Trail::coarsen() {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < waypoints_.size(); i += 2) {
    const bool second = kept > 0 && waypoints_[i].ink == waypoints_[kept - 1].ink &&
                        waypoints_[i + 1].ink != waypoints_[i].ink;
    waypoints_[kept++] = waypoints_[second ? i + 1 : i];
  }
  waypoints_.resize(kept);
  spacing_ *= 2;
}

void Trail::drop_middle() {
  const auto middle = waypoints_.begin() + kMostWaypoints / 2;
  waypoints_.erase(middle, middle + kMostWaypoints / 4)->follows_gap = true;
}

RegionTracker::RegionTracker(const std::vector<Region>& regions)
    : regions_(regions),
      tree_(regions, [](const Region& region) { return bounds_of(region); }),
      near_(tree_, 1),  // more than a step, so that a region is still near when it is left
      visit_of_region_(regions.size()) {}

void RegionTracker::move_to(Point point, Duration time) {
  for (const std::size_t index : near_.around(point)) {
    const Region& region = regions_[index];
    const bool inside = contains(region, point);
    std::optional<std::size_t>& slot = visit_of_region_[index];
    if (!slot) {
      if (!inside) continue;
      slot = visits_.size();
      visits_.push_back({.id = region.id, .text = region.text, .first_entered = time});
    }
    RegionVisit& visit = visits_[*slot];
    if (inside && !visit.inside) ++visit.entries;
    visit.inside = inside;
  }
}

}  // namespace sinew::hal::sim
