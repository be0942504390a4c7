// Draws the floor's paint and pictures, and samples them for the light sensors and the camera.
#include "sim/floor.hpp"

namespace sinew::hal::sim {
namespace {

/// A pen without a width draws a hairline, as Studio's does.
double pen_width(const Paint& paint) { return std::max(paint.width, kPixel); }

Bounds box_of(const Paint& paint) {
  Bounds box;
  for (const Point point : paint.points) box.add(point);
  return paint.points.empty() ? Bounds{{}, {}} : box;
}

Bounds area_of(const Paint& paint) { return box_of(paint).grown(pen_width(paint)); }

/// Qt's patterns, in widths of the pen. Its square ends add one to each dash.
std::vector<double> dashes_of(const Paint& paint) {
  // In the order of Paint::Pen.
  static const std::array<std::vector<double>, 6> patterns{
      {{}, {}, {1, 2}, {4, 2}, {4, 2, 1, 2}, {4, 2, 1, 2, 1, 2}}};
  std::vector<double> dashes = patterns.at(static_cast<std::size_t>(paint.pen));
  for (double& length : dashes) length *= pen_width(paint);
  return dashes;
}

void add_outline(const Canvas& canvas, const Paint& paint) {
  const std::vector<Point>& points = paint.points;
  const Bounds box = box_of(paint);
  if (paint.shape == Paint::Shape::rectangle) {
    cairo_rectangle(canvas, box.low.x, box.low.y, box.size().x, box.size().y);
  } else if (paint.shape == Paint::Shape::ellipse) {
    canvas.add_ellipse(box.centre().x, box.centre().y, box.size().x / 2, box.size().y / 2);
  } else if (paint.shape == Paint::Shape::curve && points.size() == 4) {
    cairo_move_to(canvas, points[0].x, points[0].y);
    cairo_curve_to(canvas, points[1].x, points[1].y, points[2].x, points[2].y, points[3].x,
                   points[3].y);
  } else {
    for (std::size_t i = 1; i < points.size(); i += 2) {
      cairo_move_to(canvas, points[i - 1].x, points[i - 1].y);
      cairo_line_to(canvas, points[i].x, points[i].y);
    }
  }
}

void draw_paint(const Canvas& canvas, const Paint& paint) {
  add_outline(canvas, paint);
  if (paint.fill) {
    canvas.set_color(*paint.fill);
    cairo_fill_preserve(canvas);
  }
  if (paint.pen == Paint::Pen::none) return cairo_new_path(canvas);
  const bool round = paint.shape == Paint::Shape::freehand;
  const std::vector<double> dashes = dashes_of(paint);
  canvas.set_color(paint.color);
  cairo_set_line_width(canvas, pen_width(paint));
  cairo_set_line_cap(canvas, round ? CAIRO_LINE_CAP_ROUND : CAIRO_LINE_CAP_SQUARE);
  cairo_set_dash(canvas, dashes.data(), static_cast<int>(dashes.size()), 0);
  cairo_stroke(canvas);
}

Bounds area_of(const FloorPicture& picture) {
  return {picture.corner, picture.corner + picture.size};
}

/// 0.2126 R + 0.7152 G + 0.0722 B, with weights that add up to exactly one.
unsigned luma_of(std::uint32_t pixel) {
  const Color color = Color::from_rgb(pixel);
  return (13'933U * color.red + 46'871U * color.green + 4732U * color.blue) >> 16;
}

}  // namespace

Floor::Floor(const World& world)
    : world_(world),
      bare_(0xFF000000 | world.floor_color.rgb()),
      paint_(world.paint, [](const Paint& paint) { return area_of(paint); }) {
  for (const Paint& paint : world.paint) bounds_.add(area_of(paint));
  for (const FloorPicture& picture : world.pictures) bounds_.add(area_of(picture));
}

void Floor::draw(const Canvas& canvas, const Bounds& area, Backdrop backdrop) const {
  const auto state = canvas.saved();
  canvas.fill_all(Color::from_rgb(bare_));
  if (backdrop == Backdrop::shown && world_.backdrop_color) canvas.fill_all(*world_.backdrop_color);
  for (const FloorPicture& picture : world_.pictures) {
    if (!picture.image || !area_of(picture).meets(area)) continue;
    if (picture.is_backdrop && backdrop == Backdrop::hidden) continue;
    canvas.draw_image(*picture.image, picture.corner.x, picture.corner.y, picture.size.x,
                      picture.size.y);
  }
  std::vector<std::size_t> found;
  paint_.find(area, found);
  for (const std::size_t index : found) draw_paint(canvas, world_.paint[index]);
}

// A square between whole pixels is a blend of the four around it, so readings change smoothly.
double Floor::luma(Point centre) {
  Point place = centre * (1 / kPixel);
  const Tile* const tile = locate(place);
  if (tile == nullptr) return luma_of(bare_);
  constexpr int kRow = kSide + 1;
  place = place - Point{kLightView, kLightView} * 0.5;  // to the square's top left corner
  const int x = static_cast<int>(place.x);
  const int y = static_cast<int>(place.y);
  const auto square = [&](int right, int down) -> double {
    const std::uint16_t* const top = tile->sums.data() + (y + down) * kRow + x + right;
    const std::uint16_t* const bottom = top + kLightView * kRow;
    return static_cast<std::uint16_t>(bottom[kLightView] - bottom[0] - top[kLightView] + top[0]);
  };
  const auto blend = [](double a, double b, double share) { return a + (b - a) * share; };
  return blend(blend(square(0, 0), square(1, 0), place.x - x),
               blend(square(0, 1), square(1, 1), place.x - x), place.y - y) /
         (kLightView * kLightView);
}

View Floor::view(const Ray& camera) {
  View view;  // NOLINT(*-member-init): every pixel is set below
  Point place = camera.origin * (1 / kPixel);
  const Tile* const tile = locate(place);
  if (tile == nullptr) {
    for (auto& row : view) row.fill(bare_);
    return view;
  }
  // Steps in 65536ths of a pixel need no conversion for each sample.
  const auto fixed = [](double pixels) { return static_cast<std::int32_t>(pixels * 65'536); };
  const Point right = across(camera.axis);
  const std::int32_t step_x = fixed(right.x);
  const std::int32_t step_y = fixed(right.y);
  const std::uint32_t* const pixels = tile->image.pixels.data();
  Point start = place + (camera.axis - right) * ((kCameraView - 1) / 2.0);
  for (auto& row : view) {
    std::int32_t x = fixed(start.x);
    std::int32_t y = fixed(start.y);
    for (std::uint32_t& pixel : row) {
      pixel = pixels[(y >> 16) * kSide + (x >> 16)];
      x += step_x;
      y += step_y;
    }
    start = start - camera.axis;
  }
  return view;
}

const Floor::Tile* Floor::locate(Point& place) {
  if (!bounds_.meets(Bounds::around(place * kPixel, kMargin * kPixel))) return nullptr;
  const auto serves = [place](const Tile& tile) {
    const Point offset = place - tile.origin;
    return std::min(offset.x, offset.y) >= kMargin &&
           std::max(offset.x, offset.y) <= kMargin + kInterior;
  };
  const auto found = std::ranges::find_if(tiles_, serves);
  if (found == tiles_.end()) {
    if (tiles_.size() == kMostTiles) tiles_.pop_back();
    const Point core{std::floor(place.x / kInterior), std::floor(place.y / kInterior)};
    tiles_.push_front(render(core * kInterior - Point{kMargin, kMargin}));
  } else if (found != tiles_.begin()) {
    tiles_.splice(tiles_.begin(), tiles_, found);
  }
  place = place - tiles_.front().origin;
  return &tiles_.front();
}

Floor::Tile Floor::render(Point origin) const {
  constexpr std::size_t kRow = kSide + 1;
  Tile tile{origin, blank_image(kSide, kSide), std::vector<std::uint16_t>(kRow * kRow)};
  {
    const Canvas canvas(tile.image);
    cairo_set_antialias(canvas, CAIRO_ANTIALIAS_NONE);  // or the camera would see lines too thin
    cairo_translate(canvas, -origin.x, -origin.y);
    cairo_scale(canvas, 1 / kPixel, 1 / kPixel);
    draw(canvas, {origin * kPixel, (origin + Point{kSide, kSide}) * kPixel});
  }
  const std::uint32_t* pixel = tile.image.pixels.data();
  for (std::size_t y = 1; y < kRow; ++y) {
    unsigned row = 0;
    for (std::size_t x = 1; x < kRow; ++x) {
      row += luma_of(*pixel++);
      tile.sums[y * kRow + x] = static_cast<std::uint16_t>(tile.sums[(y - 1) * kRow + x] + row);
    }
  }
  return tile;
}

}  // namespace sinew::hal::sim
