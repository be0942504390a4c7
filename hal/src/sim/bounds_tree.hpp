// Finding, among many things, the few that are near a place.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/geometry.hpp"

namespace sinew::hal::sim {

/// A balanced tree of rectangles around things, which are known by their index.
class BoundsTree {
 public:
  /// `bound` gives the Bounds of each of `things`.
  template <class Things, class Bound>
  BoundsTree(const Things& things, Bound bound) {
    std::vector<Node> leaves;
    for (const auto& thing : things) {
      const Bounds bounds = bound(thing);
      leaves.push_back({bounds.centre(), bounds.size() * 0.5, leaves.size()});
    }
    if (!leaves.empty()) build(leaves);
  }

  /// Visits each thing unless `matters(centre - from, half sides)` is false of a rectangle around
  /// it. Those near `from` tend to come first.
  template <class Matters, class Visit>
  void search(Point from, Matters matters, Visit visit) const {
    if (nodes_.empty()) return;
    std::array<std::size_t, kDeepest> later;  // NOLINT(*-member-init): filled as it is used
    std::size_t waiting = 0;
    for (std::size_t at = 0;;) {
      const Node& node = nodes_[at];
      if (matters(node.centre - from, node.half)) {
        if (node.split != Split::leaf) {
          const bool first = (node.split == Split::x ? from.x : from.y) < node.middle;
          later[waiting++] = first ? node.index : at + 1;
          at = first ? at + 1 : node.index;
          continue;
        }
        visit(node.index);
      }
      if (waiting == 0) return;
      at = later[--waiting];
    }
  }

  /// Replaces `found` by the things whose rectangles meet `area`, in order of index.
  void find(const Bounds& area, std::vector<std::size_t>& found) const;

 private:
  /// Each level halves the things.
  static constexpr std::size_t kDeepest = 64;

  enum class Split : std::uint8_t { leaf, x, y };

  /// A branch's first child follows it.
  struct Node {
    Point centre;
    Point half;
    std::size_t index;  // of a leaf's thing, or a branch's second child
    double middle = 0;
    Split split = Split::leaf;
  };

  void build(std::span<Node> leaves);

  std::vector<Node> nodes_;
};

/// The things within some distance of a point that moves in small steps. Most calls cost one test.
class Neighbourhood {
 public:
  Neighbourhood(const BoundsTree& tree, double reach) : tree_(tree), reach_(reach) {}

  /// Some of them may be further away.
  const std::vector<std::size_t>& around(Point point) {
    if (squared(point - anchor_) > kSlack * kSlack) {
      anchor_ = point;
      tree_.find(Bounds::around(point, reach_ + kSlack), found_);
    }
    return found_;
  }

 private:
  /// About twenty steps at full speed.
  static constexpr double kSlack = 5;

  const BoundsTree& tree_;
  double reach_;
  Point anchor_{kNowhere, kNowhere};
  std::vector<std::size_t> found_;
};

}  // namespace sinew::hal::sim
