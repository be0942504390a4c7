// The formulas of the simulated sensors, with Studio's rounding and noise.
#include "sim/readings.hpp"

#include "sim/lidar_sweep.hpp"

namespace sinew::hal::sim {
namespace {

// The parameters of Studio's sensor noise.
constexpr double kRangeVariance = 1.5;
constexpr double kLongestNoisyRange = 255;
constexpr double kColorVariance = 2;
/// The share of a light sensor's pixels that turn white, and also of those that turn black.
constexpr double kSpeckles = 0.2119;

/// A pixel has the camera's colour if each channel differs by less than this.
constexpr int kColorTolerance = 10;

/// As std::lround, but inline.
int rounded(double value) {
  return static_cast<int>(value < 0 ? value - 0.5 : value + 0.5);  // NOLINT(*-incorrect-roundings)
}

/// Keeps floating-point error from changing a whole number of centimetres by one.
constexpr double kSlack = 1e-6;

int noisy_range(Model& model, double centimetres) {
  return rounded(std::clamp(centimetres + model.jitter(kRangeVariance), 0.0, kLongestNoisyRange));
}

/// Reads an infrared sensor or a sonar. `hint` is the wall that it saw last.
struct RangeReader {
  Model& model;
  Ray mount;
  Beam beam;
  Point half_width = direction(radians(beam.width / 2));
  std::size_t hint = 0;

  int operator()() {
    const Sector sector = Sector::around(model.chassis.place().carrying(mount), half_width);
    // Studio looks for the shortest whole range that reaches a wall.
    const int distance =
        static_cast<int>(model.walls.nearest(sector, beam.range, hint) + 1 - kSlack);
    return model.world.noisy_sensors ? noisy_range(model, distance) : distance;
  }
};

/// The mean of a light sensor's pixels after salt-and-pepper noise, sampled as one Gaussian and not
/// pixel by pixel.
double speckled(Model& model, double luma) {
  const double mean = (1 - 2 * kSpeckles) * luma + kSpeckles * 255;
  const double mean_square = (1 - 2 * kSpeckles) * luma * luma + kSpeckles * 255 * 255;
  const double variance = (mean_square - mean * mean) / (kLightView * kLightView);
  return std::clamp(mean + model.jitter(variance), 0.0, 255.0);
}

int light(Model& model, const Ray& mount) {
  const double luma = model.floor.luma(model.chassis.place().carrying(mount).origin);
  const double seen = model.world.noisy_sensors ? speckled(model, luma) : luma;
  return 99 - static_cast<int>(400 * seen / 1023);
}

int touch(const Model& model, const Ray& mount) {
  const Ray ray = model.chassis.place().carrying(mount);
  return model.walls.touch(ray.origin + ray.axis * kTouchAhead, kTouchRadius) ? 1 : 0;
}

Ray camera_of(const Model& model) {
  if (model.world.equipment && !model.world.equipment->camera) {
    throw InputError("the world gives the robot no camera");
  }
  return model.chassis.place().carrying(Ray::along(model.world.camera));
}

/// The pixels of one row that have the camera's colour.
struct Matches {
  int count = 0;
  int columns = 0;  // the sum of theirs
};

/// Studio's line sensor leaves out the last row and column of the camera's view.
constexpr std::size_t kSearchedSide = kCameraView - 1;

std::array<Matches, kSearchedSide> find_matches(Model& model) {
  const View view = model.floor.view(camera_of(model));
  const std::uint32_t target = model.camera_target.rgb();
  std::array<Matches, kSearchedSide> rows{};
  for (std::size_t y = 0; y < rows.size(); ++y) {
    // Without branches, so that the compiler can test several pixels at once.
    for (std::size_t x = 0; x < view.size(); ++x) {
      const auto near = [&](int shift) -> int {
        const std::uint32_t gap = (view[y][x] >> shift & 255) - (target >> shift & 255);
        return gap + (kColorTolerance - 1) < 2 * kColorTolerance - 1;
      };
      const int match = near(16) & near(8) & near(0) & static_cast<int>(x < kSearchedSide);
      rows[y].count += match;
      rows[y].columns += -match & static_cast<int>(x);
    }
  }
  return rows;
}

/// A mean row or column, from -100 to 100.
double off_centre(double place) { return place * 200 / kSearchedSide - 100; }

/// Of a square in the middle of the camera's view. `shift` is added to each channel.
Color mean_color(Model& model, std::size_t side, double shift = 0) {
  const View view = model.floor.view(camera_of(model));
  const std::size_t margin = (view.size() - side) / 2;
  std::array<unsigned, 3> sums{};
  for (const auto& row : std::span(view).subspan(margin, side)) {
    for (const std::uint32_t pixel : std::span(row).subspan(margin, side)) {
      const Color color = Color::from_rgb(pixel);
      sums = {sums[0] + color.red, sums[1] + color.green, sums[2] + color.blue};
    }
  }
  const auto mean = [&](unsigned sum) {
    const double value = sum / static_cast<double>(side * side) + shift;
    return static_cast<std::uint8_t>(std::clamp(rounded(value), 0, 255));
  };
  return {mean(sums[0]), mean(sums[1]), mean(sums[2])};
}

}  // namespace

std::function<int()> make_reader(Model& model, const SensorMount& mount) {
  const Ray ray = Ray::along(mount.pose);
  switch (mount.type) {
    case SensorType::light:
      return [&model, ray] { return light(model, ray); };
    case SensorType::touch:
      return [&model, ray] { return touch(model, ray); };
    default:
      return RangeReader{model, ray, mount.type == SensorType::sonar ? kSonarBeam : kInfraredBeam};
  }
}

Scan scan(Model& model) {
  const Ray lidar = model.chassis.place().carrying(Ray::along(model.world.lidar));
  Scan millimetres{};
  // Rounded down, so that a script's centimetres are too, as in Studio.
  std::ranges::transform(sweep(model.walls, lidar, kLidarRange), millimetres.begin(),
                         [](double distance) {
                           const int length = static_cast<int>(10 * distance + kSlack);
                           return distance < kLidarRange ? std::max(length, 1) : 0;
                         });
  if (model.world.noisy_sensors) {
    for (int& length : millimetres) length = 10 * noisy_range(model, std::floor(length / 10.0));
  }
  return millimetres;
}

Rotation rotation(const Model& model) {
  const double rate = 1000 * model.turn_rate();
  const double turned = std::round(1000 * (model.chassis.heading() - model.zero_heading));
  const double full_turns = std::floor(turned / Rotation::kFullTurn + 0.5);
  return {.rates = {.z = rounded(rate)},
          .angles = {.z = rounded(turned - full_turns * Rotation::kFullTurn)},
          .raw = {.z = rounded(rate / Gyroscope::kMillidegreesPerCount)},
          .stamp = model.elapsed(),
          .full_turns = rounded(full_turns)};
}

Acceleration acceleration(const Model& model) {
  // Studio gives 600 counts for a change of one pixel in each step.
  constexpr double kCounts = 600 * std::chrono::duration<double>(kStep).count() / kPixel;
  const Point counts = model.velocities.change() * kCounts;
  return {.axes = {static_cast<int>(counts.x), static_cast<int>(counts.y), kGravity},
          .stamp = model.elapsed()};
}

LineSighting read_line_sensor(Model& model) {
  // Studio counts six rows and divides by seven, so a full crossing reads 86.
  constexpr std::size_t kFirstMiddleRow = 15;
  constexpr std::size_t kMiddleRows = 6;
  const auto rows = find_matches(model);
  int matches = 0;
  int in_middle = 0;
  int rows_with_line = 0;
  double offsets = 0;
  for (std::size_t y = 0; y < rows.size(); ++y) {
    if (rows[y].count == 0) continue;
    matches += rows[y].count;
    if (y >= kFirstMiddleRow && y < kFirstMiddleRow + kMiddleRows) in_middle += rows[y].count;
    ++rows_with_line;
    offsets += off_centre(1.0 * rows[y].columns / rows[y].count);
  }
  if (rows_with_line == 0) return {};
  return {.x = rounded(offsets / rows_with_line),
          .crossing = rounded(100.0 * in_middle / ((kMiddleRows + 1) * kSearchedSide)),
          .size = matches / static_cast<int>(kSearchedSide)};
}

ObjectSighting read_object_sensor(Model& model) {
  double matches = 0;
  Point sum;
  double y = 0;
  for (const Matches& row : find_matches(model)) {
    matches += row.count;
    sum = sum + Point{1.0 * row.columns, y++ * row.count};
  }
  if (matches == 0) return {};
  return {.x = rounded(off_centre(sum.x / matches)),
          .y = rounded(off_centre(sum.y / matches)),
          .size = rounded(100 * matches / (kSearchedSide * kSearchedSide))};
}

// Studio has one colour for the whole grid.
ColorGrid read_color_sensor(Model& model) {
  ColorGrid grid;
  grid.cells.fill(mean_color(model, kColorView, model.jitter(kColorVariance)));
  return grid;
}

Color center_color(Model& model) { return mean_color(model, kDetectView); }

// The photo is as tall as the other modes' square.
Photo take_photo(Model& model) {
  if (model.photos) return model.photos->next();
  constexpr double kPixelsPerCentimetre = Camera::kHeight / (kCameraView * kPixel);
  const Ray camera = camera_of(model);
  auto photo = std::make_shared<Image>(blank_image(Camera::kWidth, Camera::kHeight));
  const Canvas canvas(*photo);
  cairo_translate(canvas, Camera::kWidth / 2.0, Camera::kHeight / 2.0);
  cairo_scale(canvas, kPixelsPerCentimetre, kPixelsPerCentimetre);
  cairo_rotate(canvas, -std::atan2(camera.axis.y, camera.axis.x) - radians(90));
  cairo_translate(canvas, -camera.origin.x, -camera.origin.y);
  model.floor.draw(canvas, Bounds::around(camera.origin, Camera::kWidth / kPixelsPerCentimetre));
  return photo;
}

// Hue in degrees, and saturation and value in percent.
ColorRange range_around(Color color) {
  const int most = std::max({color.red, color.green, color.blue});
  const double spread = most - std::min({color.red, color.green, color.blue});
  ColorRange range{.value = rounded(most / 2.55)};
  range.hue_tolerance = range.saturation_tolerance = range.value_tolerance =
      rounded(kColorTolerance / 2.55);
  if (spread == 0) return range;
  const double sextant = most == color.red     ? (color.green - color.blue) / spread + 6
                         : most == color.green ? (color.blue - color.red) / spread + 2
                                               : (color.red - color.green) / spread + 4;
  range.hue = rounded(60 * sextant) % 360;
  range.saturation = rounded(100 * spread / most);
  return range;
}

}  // namespace sinew::hal::sim
