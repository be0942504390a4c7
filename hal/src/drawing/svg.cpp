// librsvg is loaded when it is first needed. Linking it would bring GLib and Pango into every
// program, and more than double the time that one takes to start.
#include "drawing/svg.hpp"

#include <dlfcn.h>

#include <sinew/blocking.hpp>

#include "drawing/canvas.hpp"

namespace sinew::hal {
namespace {

struct Dimensions {  // RsvgDimensionData
  int width;
  int height;
  double unused_em;
  double unused_ex;
};

template <class Function>
Function* from_librsvg(const char* name, const std::string& file) {
  static void* const library = dlopen("librsvg-2.so.2", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw InputError(file + ": install librsvg to use an SVG picture");
  return reinterpret_cast<Function*>(function);
}

Image render(std::string_view text, int width, int height, const std::string& file) {
  auto* const parse =
      from_librsvg<void*(const char*, std::size_t, void*)>("rsvg_handle_new_from_data", file);
  auto* const measure = from_librsvg<void(void*, Dimensions*)>("rsvg_handle_get_dimensions", file);
  auto* const draw = from_librsvg<int(void*, cairo_t*)>("rsvg_handle_render_cairo", file);
  auto* const release = from_librsvg<void(void*)>("g_object_unref", file);

  const std::unique_ptr<void, void (*)(void*)> svg(
      text.empty() ? nullptr : parse(text.data(), text.size(), nullptr), release);
  Dimensions own{};
  if (svg) measure(svg.get(), &own);
  if (own.width <= 0 || own.height <= 0) throw InputError(file + ": bad SVG");

  Image image = blank_image(width, height);
  const Canvas canvas(image);
  cairo_scale(canvas, 1.0 * width / own.width, 1.0 * height / own.height);
  if (draw(svg.get(), canvas) == 0) throw InputError(file + ": the SVG cannot be drawn");
  return image;
}

}  // namespace

Image render_svg(std::string_view text, int width, int height, const std::string& file) {
  // It recurses deeper than a task's stack allows.
  return blocking([&] { return render(text, width, height, file); });
}

}  // namespace sinew::hal
