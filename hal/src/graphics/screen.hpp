// What is on the display, as a description from which pixels can be made.
#pragma once

#include <array>
#include <memory>
#include <sinew/hal/image.hpp>

namespace sinew::hal {

struct Shape {
  enum class Kind : std::uint8_t { point, line, rectangle, ellipse, arc };

  Kind kind{};
  /// As the Display's function for that kind takes them.
  std::array<int, 6> numbers{};
  bool filled = false;
  Color color{};
  int pen_width = 1;
};

struct Screen {
  /// Light grey, on which both black and white show.
  Color background{211, 211, 211};
  std::shared_ptr<const Image> image;
  /// Older shapes, already drawn.
  std::shared_ptr<const Image> layer;
  std::vector<Shape> shapes;
  std::vector<Label> labels;

  /// Moves the shapes into the layer.
  void flatten();
  [[nodiscard]] Image render() const;
};

/// As large as the display.
Image draw_face(bool happy);

}  // namespace sinew::hal
