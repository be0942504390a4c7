// A bounding volume hierarchy, which finds the few walls, shapes or regions that are near a point.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/geometry.hpp"

namespace sinew::hal::sim {

/// A balanced binary tree of axis-aligned bounding boxes. Items are identified by their index.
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

  /// Calls `visit(index)` for each item, skipping every subtree for whose bounding box
  /// `may_match(centre - from, half sides)` is false. Items near `from` tend to come first.
  template <class Filter, class Visit>
  void search(Point from, Filter may_match, Visit visit) const {
    if (nodes_.empty()) return;
    std::array<std::size_t, kDeepest> stack;  // NOLINT(*-member-init): filled as it is used
    std::size_t depth = 0;
    for (std::size_t at = 0;;) {
      const Node& node = nodes_[at];
      if (may_match(node.centre - from, node.half)) {
        if (node.split != Split::leaf) {
          const bool first = (node.split == Split::x ? from.x : from.y) < node.middle;
          stack[depth++] = first ? node.index : at + 1;
          at = first ? at + 1 : node.index;
          continue;
        }
        visit(node.index);
      }
      if (depth == 0) return;
      at = stack[--depth];
    }
  }

  /// Replaces `found` by the things whose rectangles meet `area`, in order of index.
  void find(const Bounds& area, std::vector<std::size_t>& found) const;

 private:
  /// Each level halves the items, so no tree is deeper than this.
  static constexpr std::size_t kDeepest = 64;

  enum class Split : std::uint8_t { leaf, x, y };

  /// Nodes are stored depth first, so a branch's first child is the next node. `middle` is the
  /// coordinate at which a branch divides its items.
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

/// A cache of the items within some distance of a point that moves in small steps. Most calls cost
/// one comparison.
class Neighbourhood {
 public:
  Neighbourhood(const BoundsTree& tree, double reach) : tree_(tree), reach_(reach) {}

  /// The items within reach of `point`, and perhaps some that are further away.
  const std::vector<std::size_t>& around(Point point) {
    if (squared(point - anchor_) > kSlack * kSlack) {
      anchor_ = point;
      tree_.find(Bounds::around(point, reach_ + kSlack), found_);
    }
    return found_;
  }

 private:
  /// How far the point may move before the tree is searched again: about twenty steps at full
  /// speed.
  static constexpr double kSlack = 5;

  const BoundsTree& tree_;
  double reach_;
  Point anchor_{kInfinity, kInfinity};
  std::vector<std::size_t> found_;
};

}  // namespace sinew::hal::sim
