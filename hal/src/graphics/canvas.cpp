// Draws colours, arcs, images and text on a Cairo context.
#include "graphics/canvas.hpp"

#include <numbers>
#include <sinew/hal/text.hpp>

// Null unless the program has the leak checker.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sinew::hal {
namespace {

/// Turns the leak checker off for a scope. Fontconfig refers to its caches by offsets, which look
/// like leaks.
struct UncheckedForLeaks {
  UncheckedForLeaks() {
    if (__lsan_disable != nullptr) __lsan_disable();
  }
  ~UncheckedForLeaks() {
    if (__lsan_enable != nullptr) __lsan_enable();
  }
};

/// Shares the image's pixels.
Surface surface_of(const Image& image) {
  // Cairo takes no const pixels, but writes none to a surface that is only a source.
  auto* const pixels = const_cast<std::uint32_t*>(image.pixels.data());
  return Surface(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels),
                                                     CAIRO_FORMAT_ARGB32, image.width, image.height,
                                                     image.width * 4));
}

}  // namespace

Image blank_image(int width, int height) {
  const std::size_t count = static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
  return {width, height, std::vector<std::uint32_t>(count)};
}

Canvas::Canvas(Image& image) : Canvas(surface_of(image)) {}

void Canvas::set_color(Color color) const {
  cairo_set_source_rgba(*this, color.red / 255.0, color.green / 255.0, color.blue / 255.0,
                        color.alpha / 255.0);
}

void Canvas::fill_all(Color color) const {
  set_color(color);
  cairo_paint(*this);
}

void Canvas::add_arc(double x, double y, double radius_x, double radius_y, double from,
                     double to) const {
  // A scale of zero would put the context in error for good.
  constexpr double kThinnest = 1e-4;
  const auto state = saved();
  cairo_translate(*this, x, y);
  cairo_scale(*this, std::max(radius_x, kThinnest), std::max(radius_y, kThinnest));
  cairo_new_sub_path(*this);
  (from <= to ? cairo_arc : cairo_arc_negative)(*this, 0, 0, 1, from, to);
}

void Canvas::add_ellipse(double x, double y, double radius_x, double radius_y) const {
  add_arc(x, y, radius_x, radius_y, 0, 2 * std::numbers::pi);
  cairo_close_path(*this);
}

void Canvas::draw_image(const Image& image, double x, double y, double width, double height) const {
  if (image.pixels.empty() || width <= 0 || height <= 0) return;
  const auto state = saved();
  cairo_rectangle(*this, x, y, width, height);
  cairo_translate(*this, x, y);
  cairo_scale(*this, width / image.width, height / image.height);
  cairo_set_source_surface(*this, surface_of(image).get(), 0, 0);
  cairo_pattern_set_extend(cairo_get_source(*this), CAIRO_EXTEND_PAD);  // or the edges would fade
  cairo_fill(*this);
}

void Canvas::draw_text(std::string_view text, double x, double y, double size) const {
  const UncheckedForLeaks fonts;
  cairo_select_font_face(*this, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(*this, size);
  cairo_font_extents_t font{};
  cairo_font_extents(*this, &font);
  for (double base = y + font.ascent; !text.empty(); base += font.height) {
    std::string_view line = take_until(text, '\n');
    cairo_move_to(*this, x, base);
    cairo_show_text(*this, valid_utf8(take_until(line, '\r')).c_str());
  }
  cairo_new_path(*this);
}

}  // namespace sinew::hal
