// Distance and contact queries on a world's walls, which here include its balls, skittles and
// cubes.
#pragma once

#include "sim/bounds_tree.hpp"

namespace sinew::hal::sim {

/// Rectangles that together cover the world's walls and items.
std::vector<Box> solids_of(const World& world);

class Walls {
 public:
  explicit Walls(const World& world);

  [[nodiscard]] const BoundsTree& tree() const { return tree_; }
  [[nodiscard]] const Box& operator[](std::size_t index) const { return boxes_[index]; }

  /// The distance to the nearest wall in the sector, or else `range`. `hint` is the wall that the
  /// caller found last, which is mostly the answer again and so spares most of the search. It never
  /// changes the result.
  [[nodiscard]] double nearest(const Sector& sector, double range, std::size_t& hint) const;

  [[nodiscard]] bool touch(Point centre, double radius) const;

 private:
  std::vector<Box> boxes_;
  BoundsTree tree_;
};

}  // namespace sinew::hal::sim
