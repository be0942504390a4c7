// Text is drawn as outlines, so nothing that a world says can become markup.
#include "sim/ground.hpp"

#include <sinew/hal/display.hpp>

#include "sim/walls.hpp"

namespace sinew::hal::sim {
namespace {

constexpr Color kWallColor{110, 84, 66};

void draw_region(const Canvas& canvas, const Region& region, double pixel) {
  const Point centre = region.corner + region.size * 0.5;
  if (region.shape == Region::Shape::ellipse) {
    canvas.add_ellipse(centre.x, centre.y, region.size.x / 2, region.size.y / 2);
  } else {
    cairo_rectangle(canvas, region.corner.x, region.corner.y, region.size.x, region.size.y);
  }
  const Color tint{region.color.red, region.color.green, region.color.blue, 48};
  canvas.set_color(tint);
  cairo_set_line_width(canvas, region.band);
  (region.band > 0 ? cairo_stroke_preserve : cairo_fill_preserve)(canvas);
  canvas.set_color(region.color);
  cairo_set_line_width(canvas, pixel);
  cairo_stroke(canvas);

  // In pixels, as fonts are hinted for those.
  const auto state = canvas.saved();
  cairo_translate(canvas, region.corner.x, region.corner.y);
  cairo_scale(canvas, pixel, pixel);
  canvas.draw_text(region.text.substr(0, Display::kMostLabelBytes), 8, 6, kMapTextSize);
}

void draw_walls(const Canvas& canvas, const World& world, double pixel) {
  canvas.set_color(kWallColor);
  for (const Box& solid : solids_of(world)) {
    const Point begin = solid.centre - solid.axis * solid.half.x;
    const Point end = solid.centre + solid.axis * solid.half.x;
    cairo_move_to(canvas, begin.x, begin.y);
    cairo_line_to(canvas, end.x, end.y);
    cairo_set_line_width(canvas, std::max(2 * solid.half.y, pixel));
    cairo_stroke(canvas);
  }
}

}  // namespace

Bounds ground_bounds(const World& world, const Floor& floor) {
  Bounds extent = floor.bounds();
  for (const Box& solid : solids_of(world)) extent.add(solid.bounds());
  for (const Region& region : world.regions) {
    if (region.visible) extent.add(bounds_of(region));
  }
  extent.add(Bounds::around(world.start.position, std::max(world.body_size.x, world.body_size.y)));
  return extent;
}

void draw_ground(const Canvas& canvas, const World& world, const Floor& floor, const Bounds& area,
                 double pixel) {
  cairo_set_line_join(canvas, CAIRO_LINE_JOIN_MITER);
  floor.draw(canvas, area, Floor::Backdrop::shown);
  cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
  for (const Region& region : world.regions) {
    if (region.visible) draw_region(canvas, region, pixel);
  }
  draw_walls(canvas, world, pixel);
}

}  // namespace sinew::hal::sim
