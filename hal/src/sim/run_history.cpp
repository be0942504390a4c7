#include "sim/run_history.hpp"

namespace sinew::hal::sim {

void Trail::add(Knot knot) {
  if (knots_.size() == kMostKnots) spacing_ < kWidestSpacing ? coarsen() : drop_middle();
  knots_.push_back(knot);
}

// Of each pair the first stays, unless the marker changes at the second alone.
void Trail::coarsen() {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < knots_.size(); i += 2) {
    const bool second =
        kept > 0 && knots_[i].ink == knots_[kept - 1].ink && knots_[i + 1].ink != knots_[i].ink;
    knots_[kept++] = knots_[second ? i + 1 : i];
  }
  knots_.resize(kept);
  spacing_ *= 2;
}

void Trail::drop_middle() {
  const auto middle = knots_.begin() + kMostKnots / 2;
  knots_.erase(middle, middle + kMostKnots / 4)->follows_gap = true;
}

Visits::Visits(const std::vector<Region>& regions)
    : regions_(regions),
      tree_(regions, [](const Region& region) { return bounds_of(region); }),
      near_(tree_, 1),  // more than a step, so that a region is still near when it is left
      visit_of_region_(regions.size()) {}

void Visits::move_to(Point point, Duration time) {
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
