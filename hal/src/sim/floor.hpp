// The floor as sensors see it. It is rasterised at Studio's pixel size, in cached tiles, and only
// where the robot looks.
#pragma once

#include <list>

#include "graphics/canvas.hpp"
#include "sim/bounds_tree.hpp"
#include "sim/world/dimensions.hpp"

namespace sinew::hal::sim {

/// What the camera sees, as 0xAARRGGBB. The first row is the furthest ahead, and runs from the
/// left.
using View = std::array<std::array<std::uint32_t, kCameraView>, kCameraView>;

class Floor {
 public:
  /// The world must outlive it.
  explicit Floor(const World& world);

  /// The bounding box of all its paint and pictures.
  [[nodiscard]] const Bounds& bounds() const { return bounds_; }
  /// Whether to draw the backdrop, which people see and sensors do not.
  enum class Backdrop : std::uint8_t { hidden, shown };
  /// Draws at least what lies in `area`, on a canvas that counts centimetres.
  void draw(const Canvas& canvas, const Bounds& area, Backdrop backdrop = Backdrop::hidden) const;

  /// The mean luma, from 0 to 255, of the square that a light sensor there sees.
  [[nodiscard]] double luma(Point centre);
  [[nodiscard]] View view(const Ray& camera);

 private:
  /// In pixels. A tile serves the sensors that are over its interior. Its margin is wide enough for
  /// whatever they see from there, at any angle.
  static constexpr int kInterior = 128;
  static constexpr int kMargin = 28;
  static constexpr int kSide = kInterior + 2 * kMargin;
  /// 200 KB each. These cover 3.5 by 3.5 m, which is more than a competition's field.
  static constexpr std::size_t kMostTiles = 64;

  struct Tile {
    Point origin;  // of its top left pixel, in pixels
    Image image;
    /// A summed-area table: for each corner between pixels, the total luma above and left of it.
    /// The sums may wrap around, since the sum over a light sensor's square always fits.
    std::vector<std::uint16_t> sums;
  };

  /// Finds or renders the tile for `place`, in pixels, and makes `place` relative to that tile.
  /// Null if only bare floor can be seen from there.
  const Tile* locate(Point& place);
  [[nodiscard]] Tile render(Point origin) const;

  const World& world_;
  std::uint32_t bare_;  // the pixel of unpainted floor
  BoundsTree paint_;
  Bounds bounds_;
  std::list<Tile> tiles_;  // the last used first
};

}  // namespace sinew::hal::sim
