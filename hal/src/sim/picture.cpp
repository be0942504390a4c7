// The map is on the left, and the controller and a few figures are on the right. Text is drawn as
// outlines, so nothing that a program or a world says can become markup.
#include "sim/picture.hpp"

#include <cstdio>

#include "sim/ground.hpp"

namespace sinew::hal::sim {
namespace {

// In pixels of the picture.
constexpr double kGap = 16;
constexpr double kLargestMap = 800;
constexpr double kSmallestMap = 480;

constexpr Color kPaper{245, 245, 245};
constexpr Color kInk{40, 40, 40};
constexpr Color kPathColor{0, 114, 220};
constexpr Color kBodyColor{255, 184, 48, 210};
constexpr Color kAlarmColor{220, 30, 30};
/// In the order of Led::Light.
constexpr std::array<Color, 4> kLedColors{
    {{190, 190, 190}, kAlarmColor, {30, 170, 60}, {255, 140, 0}}};

template <class... Numbers>
std::string printed(const char* format, Numbers... numbers) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), format, numbers...);
  return text.data();
}

Bounds extent_of(const World& world, const Floor& floor, const Snapshot& snapshot) {
  Bounds extent = ground_bounds(world, floor);
  const double body = std::max(world.body_size.x, world.body_size.y);
  for (const Trail::Waypoint& waypoint : snapshot.trail)
    extent.add(Bounds::around(waypoint.point, body));
  extent.add(Bounds::around(snapshot.report.pose.position, body));
  return extent.grown(0.05 * std::max(extent.size().x, extent.size().y));
}

class Painter {
 public:
  Painter(const World& world, const Floor& floor, const Snapshot& snapshot)
      : world_(world),
        floor_(floor),
        snapshot_(snapshot),
        extent_(extent_of(world, floor, snapshot)),
        scale_(kLargestMap / std::max(extent_.size().x, extent_.size().y)),
        map_{std::max(std::round(extent_.size().x * scale_), kSmallestMap),
             std::max(std::round(extent_.size().y * scale_), kSmallestMap)} {}

  [[nodiscard]] Point size() const {
    return {map_.x + Display::kWidth + 3 * kGap, map_.y + 2 * kGap};
  }

  void draw(const Canvas& canvas) const {
    canvas.fill_all(kPaper);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_translate(canvas, kGap, kGap);
    draw_map(canvas);
    draw_frame(canvas, map_);
    draw_ruler(canvas);
    cairo_translate(canvas, map_.x + kGap, 0);
    draw_panel(canvas);
  }

 private:
  void draw_map(const Canvas& canvas) const {
    const auto state = canvas.saved();
    cairo_rectangle(canvas, 0, 0, map_.x, map_.y);
    cairo_clip(canvas);
    cairo_translate(canvas, map_.x / 2, map_.y / 2);
    cairo_scale(canvas, scale_, scale_);
    cairo_translate(canvas, -extent_.centre().x, -extent_.centre().y);
    draw_ground(canvas, world_, floor_, extent_, pixels(1));
    draw_trail(canvas);
    draw_start(canvas);
    draw_robot(canvas);
    for (const auto& collision : snapshot_.report.collisions.entries) {
      const Point at = collision.what.position;
      canvas.add_ellipse(at.x, at.y, pixels(5), pixels(5));
    }
    canvas.set_color(kAlarmColor);
    cairo_fill(canvas);
  }

  // In pieces, as Cairo's time grows with the number of crossings within one stroke.
  void draw_trail(const Canvas& canvas) const {
    constexpr std::size_t kPiece = 128;
    const auto state = canvas.saved();
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    const std::vector<Trail::Waypoint>& waypoints = snapshot_.trail;
    for (const bool inked : {false, true}) {
      for (std::size_t begin = 0, end = 0; begin < waypoints.size(); begin = end) {
        const std::optional<Color> ink = waypoints[begin].ink;
        while (end < waypoints.size() && end < begin + kPiece && waypoints[end].ink == ink) ++end;
        if (ink.has_value() != inked) continue;
        for (std::size_t i = begin; i <= end; ++i) {
          const Point point =
              i < waypoints.size() ? waypoints[i].point : snapshot_.report.pose.position;
          const bool jumps = i < waypoints.size() && waypoints[i].follows_gap;
          (jumps ? cairo_move_to : cairo_line_to)(canvas, point.x, point.y);
        }
        stroke(canvas, ink.value_or(kPathColor), inked ? 4 : 2);
      }
    }
  }

  void draw_start(const Canvas& canvas) const {
    canvas.add_ellipse(world_.start.position.x, world_.start.position.y, pixels(5), pixels(5));
    canvas.set_color(kWhite);
    cairo_fill_preserve(canvas);
    stroke(canvas, kPathColor, 2);
  }

  void draw_robot(const Canvas& canvas) const {
    const Pose& pose = snapshot_.report.pose;
    const auto state = canvas.saved();
    cairo_translate(canvas, pose.position.x, pose.position.y);
    cairo_rotate(canvas, radians(pose.heading));
    const Point body = world_.body_size;
    cairo_rectangle(canvas, -body.x / 2, -body.y / 2, body.x, body.y);
    canvas.set_color(kBodyColor);
    cairo_fill_preserve(canvas);
    stroke(canvas, kInk, 1);

    const Drive drive(body);
    const double tyre = body.y - drive.track;
    for (const double side : {-drive.track / 2, drive.track / 2}) {
      cairo_rectangle(canvas, -drive.axle_behind_centre - drive.wheel_radius, side - tyre / 2,
                      2 * drive.wheel_radius, tyre);
    }
    for (const Point corner : {Point{7, 0}, Point{1, 3.5}, Point{1, -3.5}}) {
      (corner.y == 0 ? cairo_move_to : cairo_line_to)(canvas, corner.x, corner.y);
    }
    cairo_fill(canvas);
    for (const auto& [port, mount] : world_.sensors) {
      if (mount.type == SensorType::none) continue;
      canvas.add_ellipse(mount.pose.position.x, mount.pose.position.y, 0.9, 0.9);
    }
    canvas.set_color(kPathColor);
    cairo_fill(canvas);
  }

  /// A bar of 1, 2 or 5 times a power of ten.
  void draw_ruler(const Canvas& canvas) const {
    constexpr double kLongest = 150;
    const double decade = std::pow(10, std::floor(std::log10(pixels(kLongest))));
    const double room = pixels(kLongest) / decade;
    const double length = decade * (room >= 5 ? 5 : room >= 2 ? 2 : 1);
    canvas.set_color(kInk);
    cairo_rectangle(canvas, 10, map_.y - 13, length * scale_, 3);
    cairo_fill(canvas);
    canvas.draw_text(length < 100 ? printed("%g cm", length) : printed("%g m", length / 100),
                     16 + length * scale_, map_.y - 19, 12);
  }

  void draw_panel(const Canvas& canvas) const {
    const Report& report = snapshot_.report;
    canvas.draw_image(snapshot_.screen, 0, 0, Display::kWidth, Display::kHeight);
    draw_frame(canvas, {Display::kWidth, Display::kHeight});
    cairo_translate(canvas, 0, Display::kHeight + kGap);
    canvas.add_ellipse(Display::kWidth - 8, 8, 7, 7);
    canvas.set_color(kLedColors.at(static_cast<std::size_t>(report.led)));
    cairo_fill(canvas);
    canvas.set_color(kInk);
    canvas.draw_text("Time\nx\ny\nHeading\nTravelled\nCollisions", 0, 0, kMapTextSize);
    canvas.draw_text(printed("%.2f s\n%.1f cm\n%.1f cm\n%.1f°\n%.0f cm\n%.0f",
                             std::chrono::duration<double>(report.time).count(),
                             report.pose.position.x, report.pose.position.y, report.pose.heading,
                             report.distance, static_cast<double>(report.collisions.count)),
                     90, 0, kMapTextSize);
  }

  static void draw_frame(const Canvas& canvas, Point size) {
    cairo_rectangle(canvas, -0.5, -0.5, size.x + 1, size.y + 1);
    canvas.set_color({160, 160, 160});
    cairo_set_line_width(canvas, 1);
    cairo_stroke(canvas);
  }

  /// On the map, with a width in pixels.
  void stroke(const Canvas& canvas, Color color, double width) const {
    canvas.set_color(color);
    cairo_set_line_width(canvas, pixels(width));
    cairo_stroke(canvas);
  }
  /// The centimetres that this many pixels of the map show.
  [[nodiscard]] double pixels(double count) const { return count / scale_; }

  const World& world_;
  const Floor& floor_;
  const Snapshot& snapshot_;
  Bounds extent_;
  double scale_;
  Point map_;
};

cairo_status_t append(void* bytes, const unsigned char* data, unsigned length) noexcept {
  try {
    static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
    return CAIRO_STATUS_SUCCESS;
  } catch (const std::bad_alloc&) {
    return CAIRO_STATUS_NO_MEMORY;
  }
}

void check(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cannot draw the run: ") + cairo_status_to_string(status));
}

}  // namespace

std::string encode_png(Image image) {
  const Surface surface(cairo_image_surface_create_for_data(
      reinterpret_cast<unsigned char*>(image.pixels.data()), CAIRO_FORMAT_RGB24, image.width,
      image.height, 4 * image.width));
  std::string bytes;
  check(cairo_surface_write_to_png_stream(surface.get(), append, &bytes));
  return bytes;
}

std::string draw_picture(PictureFormat format, const World& world, const Floor& floor,
                         const Snapshot& snapshot) {
  const Painter painter(world, floor, snapshot);
  const Point size = painter.size();
  const bool svg = format == PictureFormat::svg;
  std::string bytes;
  const Surface surface(svg ? cairo_svg_surface_create_for_stream(append, &bytes, size.x, size.y)
                            : cairo_image_surface_create(CAIRO_FORMAT_RGB24,
                                                         static_cast<int>(size.x),
                                                         static_cast<int>(size.y)));
  if (svg) cairo_svg_surface_set_document_unit(surface.get(), CAIRO_SVG_UNIT_PX);
  const Canvas canvas(surface);
  painter.draw(canvas);
  check(cairo_status(canvas));
  if (!svg) check(cairo_surface_write_to_png_stream(surface.get(), append, &bytes));
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
  return bytes;
}

}  // namespace sinew::hal::sim
