// Turns the display's recorded shapes, image and labels into pixels.
#include "graphics/screen.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graphics/canvas.hpp"

namespace sinew::hal {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

/// Cairo's coordinates overflow at 8 million, and its arcs grow slow well before that.
double bounded(int coordinate) { return std::clamp(coordinate, -100'000, 100'000); }

void add_outline(const Canvas& canvas, const Shape& shape) {
  const double x = bounded(shape.numbers[0]);
  const double y = bounded(shape.numbers[1]);
  const double a = bounded(shape.numbers[2]);
  const double b = bounded(shape.numbers[3]);
  switch (shape.kind) {
    case Shape::Kind::point:
    case Shape::Kind::line: {
      // Cairo draws no square cap on a line without a length.
      const bool is_point = shape.kind == Shape::Kind::point || (a == x && b == y);
      cairo_move_to(canvas, x, y);
      return is_point ? cairo_rel_line_to(canvas, 1.0 / 256, 0) : cairo_line_to(canvas, a, b);
    }
    case Shape::Kind::rectangle:
      return cairo_rectangle(canvas, x, y, a, b);
    case Shape::Kind::ellipse:
      return canvas.add_ellipse(x, y, std::abs(a), std::abs(b));
    case Shape::Kind::arc: {
      const double from = -(shape.numbers[4] % 360) * kRadiansPerDegree;
      const double span = -std::clamp(shape.numbers[5], -360, 360) * kRadiansPerDegree;
      return canvas.add_arc(x + a / 2, y + b / 2, std::abs(a) / 2, std::abs(b) / 2, from,
                            from + span);
    }
  }
}

void draw_shapes(const Canvas& canvas, const std::vector<Shape>& shapes) {
  const auto state = canvas.saved();
  cairo_translate(canvas, 0.5, 0.5);  // to the middle of a pixel
  cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);
  cairo_set_line_cap(canvas, CAIRO_LINE_CAP_SQUARE);
  for (const Shape& shape : shapes) {
    canvas.set_color(shape.color);
    cairo_set_line_width(canvas, shape.pen_width);
    add_outline(canvas, shape);
    if (shape.filled) cairo_fill_preserve(canvas);
    cairo_stroke(canvas);
  }
}

}  // namespace

void Screen::flatten() {
  Image flat = layer ? *layer : blank_image(kScreenWidth, kScreenHeight);
  draw_shapes(Canvas(flat), shapes);
  layer = std::make_shared<const Image>(std::move(flat));
  shapes.clear();
}

Image Screen::render() const {
  Image frame = blank_image(kScreenWidth, kScreenHeight);
  const Canvas canvas(frame);
  canvas.fill_all(kWhite);
  canvas.fill_all(background);
  if (image && !image->pixels.empty()) {
    const double scale =
        std::min(1.0 * kScreenWidth / image->width, 1.0 * kScreenHeight / image->height);
    const double width = std::round(image->width * scale);
    const double height = std::round(image->height * scale);
    canvas.draw_image(*image, std::floor((kScreenWidth - width) / 2),
                      std::floor((kScreenHeight - height) / 2), width, height);
  }
  if (layer) canvas.draw_image(*layer, 0, 0, kScreenWidth, kScreenHeight);
  draw_shapes(canvas, shapes);
  for (const Label& label : labels) {
    canvas.set_color(label.color);
    canvas.draw_text(label.text, bounded(label.x), bounded(label.y), label.size);
  }
  return frame;
}

Image draw_face(bool happy) {
  Image face = blank_image(kScreenWidth, kScreenHeight);
  const Canvas canvas(face);
  cairo_translate(canvas, kScreenWidth / 2.0, kScreenHeight / 2.0);
  canvas.set_color({255, 204, 51});
  canvas.add_ellipse(0, 0, 100, 100);
  cairo_fill(canvas);

  canvas.set_color(kBlack);
  for (const double side : {-35, 35}) canvas.add_ellipse(side, -30, 10, 16);
  cairo_fill(canvas);
  const double from = (happy ? 20 : 200) * kRadiansPerDegree;
  canvas.add_arc(0, happy ? 15 : 70, 55, 45, from, from + 140 * kRadiansPerDegree);
  cairo_set_line_width(canvas, 8);
  cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
  cairo_stroke(canvas);
  return face;
}

}  // namespace sinew::hal
