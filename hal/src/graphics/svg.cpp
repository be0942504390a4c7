// Draws an SVG picture into an Image, with librsvg loaded at its first use.
#include "graphics/svg.hpp"

#include <sinew/blocking.hpp>

#include "graphics/canvas.hpp"

namespace sinew::hal {
namespace {

struct Dimensions {  // RsvgDimensionData
  int width;
  int height;
  double unused_em;
  double unused_ex;
};

// Declared here, as librsvg's headers would need all of GLib's and GdkPixbuf's to build.
constexpr SharedLibrary kLibrsvg{"librsvg-2.so.2", "librsvg to use an SVG picture"};
constinit const Imported<void*(const char*, std::size_t, void*)> parse_svg{
    kLibrsvg, "rsvg_handle_new_from_data"};
constinit const Imported<void(void*, Dimensions*)> measure_svg{kLibrsvg,
                                                               "rsvg_handle_get_dimensions"};
constinit const Imported<int(void*, cairo_t*)> paint_svg{kLibrsvg, "rsvg_handle_render_cairo"};
constinit const Imported<void(void*)> release_svg{kLibrsvg, "g_object_unref"};

Image render(std::string_view text, int width, int height, const std::string& file) {
  const std::unique_ptr<void, decltype(release_svg)&> svg(
      text.empty() ? nullptr : parse_svg(text.data(), text.size(), nullptr), release_svg);
  Dimensions own{};
  if (svg) measure_svg(svg.get(), &own);
  if (own.width <= 0 || own.height <= 0) throw InputError(file + ": bad SVG");

  Image image = blank_image(width, height);
  const Canvas canvas(image);
  cairo_scale(canvas, 1.0 * width / own.width, 1.0 * height / own.height);
  if (paint_svg(svg.get(), canvas) == 0) throw InputError(file + ": the SVG cannot be drawn");
  return image;
}

}  // namespace

Image render_svg(std::string_view text, int width, int height, const std::string& file) {
  // librsvg recurses deeper than a task's stack allows, so it runs on the blocking pool.
  return blocking([&] { return render(text, width, height, file); });
}

}  // namespace sinew::hal
