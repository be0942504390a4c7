// Builds the tree by splitting the items at their median, along the axis on which they spread most.
#include "sim/bounds_tree.hpp"

namespace sinew::hal::sim {

void BoundsTree::build(std::span<Node> leaves) {
  if (leaves.size() == 1) return nodes_.push_back(leaves.front());
  Bounds whole;
  Bounds centres;
  for (const Node& leaf : leaves) {
    whole.add(Bounds::around(leaf.centre, leaf.half));
    centres.add(leaf.centre);
  }
  const bool wide = centres.size().x > centres.size().y;
  const auto place = [wide](const Node& leaf) { return wide ? leaf.centre.x : leaf.centre.y; };
  const std::size_t half = leaves.size() / 2;
  std::ranges::nth_element(leaves, leaves.begin() + static_cast<std::ptrdiff_t>(half), {}, place);

  const std::size_t branch = nodes_.size();
  nodes_.push_back(
      {whole.centre(), whole.size() * 0.5, 0, place(leaves[half]), wide ? Split::x : Split::y});
  build(leaves.first(half));
  nodes_[branch].index = nodes_.size();
  build(leaves.subspan(half));
}

void BoundsTree::find(const Bounds& area, std::vector<std::size_t>& found) const {
  found.clear();
  const Point reach = area.size() * 0.5;
  search(
      area.centre(),
      [reach](Point offset, Point half) { return squared_distance(offset, half + reach) == 0; },
      [&](std::size_t index) { found.push_back(index); });
  std::ranges::sort(found);
}

}  // namespace sinew::hal::sim
