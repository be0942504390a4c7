// Owning wrappers for Cairo's objects, and the drawing steps that the display and the simulator
// share.
#pragma once

#include <memory>
#include <sinew/hal/image.hpp>

#include "graphics/cairo.hpp"

namespace sinew::hal {

struct CairoRelease {
  void operator()(cairo_t* context) const noexcept { cairo_destroy(context); }
  void operator()(cairo_surface_t* surface) const noexcept { cairo_surface_destroy(surface); }
};
using Surface = std::unique_ptr<cairo_surface_t, CairoRelease>;

/// A fully transparent image.
Image blank_image(int width, int height);

/// Converts to the cairo_t* that Cairo's own functions take. Making one throws InputError if Cairo
/// is not installed.
class Canvas {
 public:
  explicit Canvas(const Surface& surface) : context_(cairo_create(surface.get())) {}
  /// Draws straight into the image, which must outlive it.
  explicit Canvas(Image& image);

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator cairo_t*() const noexcept { return context_.get(); }

  /// Saves the pen, the clip and the transform. They are restored when the result is destroyed.
  [[nodiscard]] auto saved() const {
    cairo_save(*this);
    const auto restore = [](cairo_t* context) { cairo_restore(context); };
    return std::unique_ptr<cairo_t, decltype(restore)>(*this, restore);
  }

  void set_color(Color color) const;
  void fill_all(Color color) const;
  /// Adds part of an ellipse to the path. Angles are radians, clockwise.
  void add_arc(double x, double y, double radius_x, double radius_y, double from, double to) const;
  void add_ellipse(double x, double y, double radius_x, double radius_y) const;
  /// Stretches the image over a rectangle.
  void draw_image(const Image& image, double x, double y, double width, double height) const;
  /// (x, y) is the top left corner. Any bytes will do, and a line feed starts a line.
  void draw_text(std::string_view text, double x, double y, double size) const;

 private:
  std::unique_ptr<cairo_t, CairoRelease> context_;
};

}  // namespace sinew::hal
