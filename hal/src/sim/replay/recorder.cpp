// The rows that this writes are read by the scripts in player/. Lengths are in millimetres, and
// angles in tenths of a degree.
#include "sim/replay/recorder.hpp"

#include "sim/picture.hpp"
#include "text/base64.hpp"

namespace sinew::hal::sim {
namespace {

/// A robot has 9 ports for range sensors, but a world may name any number.
constexpr std::size_t kMostSensors = 16;
/// Enough to show what the lidar sees. Each costs a search and three bytes in every pose.
constexpr int kLidarRays = 24;
/// More labels, or longer ones, could not be read on the screen.
constexpr std::size_t kMostShownLabels = 128;
constexpr std::size_t kLongestShownLabel = 160;

Row& add_place(Row& row, const Pose& pose) {
  return row.number(10 * pose.position.x).number(10 * pose.position.y).number(10 * pose.heading);
}

bool has_same_pixels(const Screen& a, const Screen& b) {
  const auto all_of = [](const Shape& shape) {
    return std::tie(shape.kind, shape.numbers, shape.filled, shape.color, shape.pen_width);
  };
  return a.background == b.background && a.image == b.image && a.layer == b.layer &&
         std::ranges::equal(a.shapes, b.shapes, {}, all_of, all_of);
}

}  // namespace

Recorder::Recorder(const Model& model) : model_(model) {
  for (const auto& [port, mount] : model.mounts) {
    const bool is_sonar = mount.type == SensorType::sonar;
    if ((is_sonar || mount.type == SensorType::infrared) && beams_.size() < kMostSensors) {
      beams_.push_back({mount.pose, is_sonar ? kSonarBeam : kInfraredBeam});
    }
  }
  if (const World& world = model.world; world.equipment && world.equipment->lidar) {
    for (int ray = 0; ray < kLidarRays; ++ray) {
      beams_.push_back({{world.lidar.position, world.lidar.heading + 360.0 * ray / kLidarRays},
                        {.width = 1, .range = kLidarRange}});
    }
  }
  add_pose();
  add_screen();
}

void Recorder::stepped() {
  if (!poses_.share_a_period(posed_at_, model_.elapsed())) add_pose();
}

// The rays are measured without noise, since drawing any would change the program's readings.
void Recorder::add_pose() {
  posed_at_ = model_.elapsed();
  const Ray place = model_.chassis.place();
  const std::optional<Color> ink = model_.trail.ink();
  Row row(posed_at_);
  add_place(row, {place.origin, model_.chassis.heading()}).number(ink ? ink->rgb() : -1.0);
  for (auto& [mount, beam, hint] : beams_) {
    const Sector sector =
        Sector::around(place.carrying(Ray::along(mount)), direction(radians(beam.width / 2)));
    row.number(model_.walls.nearest(sector, beam.range, hint));
  }
  poses_.add(posed_at_, row.json());
}

void Recorder::display_changed(const DisplayChange& change) {
  const std::lock_guard lock(mutex_);
  const Duration time = now() - model_.start();
  if (change.showing.labels != labels_) {
    if (has_new_labels_ && !label_track_.share_a_period(labels_changed_at_, time)) add_labels();
    labels_ = change.showing.labels;
    labels_changed_at_ = time;
    has_new_labels_ = true;
  }
  if (!has_same_pixels(change.showing, screen_)) {
    if (has_new_screen_ && !screen_track_.share_a_period(screen_changed_at_, time)) add_screen();
    screen_ = change.showing;
    screen_.labels.clear();
    screen_changed_at_ = time;
    has_new_screen_ = true;
  }
}

void Recorder::led_changed(Led::Light light) {
  const std::lock_guard lock(mutex_);
  const Duration time = now() - model_.start();
  lights_.add(time, Row(time).number(static_cast<int>(light)).json());
}

void Recorder::add_labels() {
  Row row(labels_changed_at_);
  for (const Label& label : std::span(labels_).last(std::min(labels_.size(), kMostShownLabels))) {
    Row one;
    one.number(label.x).number(label.y).number(label.size).number(label.color.rgb());
    row.raw(one.text(label.text, kLongestShownLabel).json());
  }
  label_track_.add(labels_changed_at_, row.json());
  has_new_labels_ = false;
}

void Recorder::add_screen() {
  const std::string png = '"' + to_base64(encode_png(screen_.render())) + '"';
  screen_track_.add(screen_changed_at_, Row(screen_changed_at_).raw(png).json());
  has_new_screen_ = false;
}

std::string Recorder::json_members() {
  add_pose();
  Row beams;
  for (const RangeBeam& one : beams_) {
    Row row;
    beams.raw(add_place(row, one.mount).number(10 * one.beam.width).number(one.beam.range).json());
  }
  Row sensors;
  std::size_t count = 0;
  for (const auto& [port, mount] : model_.mounts) {
    Row row;
    if (++count <= kMostSensors) sensors.raw(add_place(row, mount.pose).json());
  }
  const std::lock_guard lock(mutex_);
  if (has_new_labels_) add_labels();
  if (has_new_screen_) add_screen();
  return R"("beams":)" + beams.json() + R"(,"sensors":)" + sensors.json() + R"(,"poses":)" +
         poses_.json() + R"(,"posePeriod":)" + Row(poses_.period()).json() + R"(,"labels":)" +
         label_track_.json() + R"(,"screens":)" + screen_track_.json() + R"(,"lights":)" +
         lights_.json() + ',';
}

}  // namespace sinew::hal::sim
