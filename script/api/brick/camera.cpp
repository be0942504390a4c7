// Photos, and the sensors that work out their readings from the camera or the microphones.
#include <algorithm>

#include "api/brick/devices.hpp"

namespace sinew::js {
namespace {

using hal::ColorSensor;
using hal::LineSensor;
using hal::ObjectSensor;
using hal::SoundSensor;

/// A program's state: those that it has started and not stopped, in that order.
struct StartedAnalysers {
  std::vector<const void*> devices;
};

void announce_stopped(Session& session, const void* analyser) {
  own_signal(session, analyser, "stopped")->emit();
  own_signal(session, nullptr, "stopped")->emit();  // brick's
}

template <class Kind>
void start_analyser(Session& session, Kind& analyser, std::optional<bool> preview) {
  analyser.init(preview.value_or(false));
  auto& started = session.shared().state<StartedAnalysers>().devices;
  std::erase(started, &analyser);
  started.push_back(&analyser);
}

template <class Kind>
void stop_analyser(Session& session, Kind& analyser) {
  analyser.stop();
  if (std::erase(session.shared().state<StartedAnalysers>().devices, &analyser) > 0) {
    announce_stopped(session, &analyser);
  }
}

template <class Kind>
std::array<int, 3> read_three(Kind& analyser) {
  const auto [first, second, third] = analyser.read();
  return {first, second, third};
}

template <class Kind>
std::array<int, 6> get_target(const Kind& tracker) {
  const hal::ColorRange range = tracker.target();
  return {range.hue,           range.saturation,           range.value,
          range.hue_tolerance, range.saturation_tolerance, range.value_tolerance};
}

template <class Kind>
constexpr auto kTracker = table<Kind>(                    //
    bind<start_analyser<Kind>>("init", InPass::skipped),  //
    bind<&Kind::detect>("detect", InPass::skipped),       //
    bind<read_three<Kind>>("read"),                       //
    bind<get_target<Kind>>("getDetectParameters"),        //
    bind<stop_analyser<Kind>>("stop", InPass::skipped),   //
    program_signal("stopped"));

std::array<int, 3> read_cell(Session& session, ColorSensor& sensor, int row, int column) {
  const hal::ColorGrid grid = sensor.read();
  // Studio's model has one colour, and ignores the cell.
  if (conventions_of(session).is_studio_model) row = column = 1;
  if (row < 1 || row > grid.rows || column < 1 || column > grid.columns) {
    session.remark("the colour sensor's cells go from (1, 1) to (" + std::to_string(grid.rows) +
                   ", " + std::to_string(grid.columns) + "); any other reads as [-1, -1, -1]");
    return {-1, -1, -1};
  }
  const hal::Color color = grid.at(row - 1, column - 1);
  return {color.red, color.green, color.blue};
}

constexpr auto kColorSensor = table<ColorSensor>(                //
    bind<start_analyser<ColorSensor>>("init", InPass::skipped),  //
    bind<read_cell>("read"),                                     //
    bind<stop_analyser<ColorSensor>>("stop", InPass::skipped),   //
    program_signal("stopped"));

constexpr auto kSoundSensor = table<SoundSensor>(                //
    bind<start_analyser<SoundSensor>>("init", InPass::skipped),  //
    bind<&SoundSensor::detect>("detect", InPass::skipped),       //
    bind<&SoundSensor::set_volume>("volume", InPass::skipped),   //
    bind<read_three<SoundSensor>>("read"),                       //
    bind<stop_analyser<SoundSensor>>("stop", InPass::skipped),   //
    program_signal("stopped"));

/// A program's state.
struct LatestPhoto {
  hal::Photo photo;
};

/// Without a camera it is empty.
hal::Photo take_photo(Session& session) {
  const hal::Robot& robot = session.thread().robot();
  hal::Photo& latest = session.shared().state<LatestPhoto>().photo;
  // A new thread's top level must not use up the next of a folder of photos.
  if (session.defining() && latest) return latest;
  if (auto* const camera = robot.find<hal::Camera>()) return latest = camera->read();
  session.remark(robot.explain_missing<hal::Camera>() + ", so photos are empty");
  return std::make_shared<hal::Image>();
}

/// In each channel, the mean of the middle two of four values.
int median_color(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
  const auto median = [&](std::uint32_t mask) {
    const std::uint32_t low = std::max(std::min(a & mask, b & mask), std::min(c & mask, d & mask));
    const std::uint32_t high = std::min(std::max(a & mask, b & mask), std::max(c & mask, d & mask));
    return (low + high) / 2 & mask;
  };
  return static_cast<int>(median(0xFF0000) | median(0xFF00) | median(0xFF));
}

}  // namespace

Value get_line_sensor(Session& session, const std::string& port) {
  return find_device(session, kTracker<LineSensor>, port);
}

Value get_object_sensor(Session& session, const std::string& port) {
  return find_device(session, kTracker<ObjectSensor>, port);
}

Value get_color_sensor(Session& session, const std::string& port) {
  return find_device(session, kColorSensor, port);
}

Value get_sound_sensor(Session& session, const std::string& port) {
  return find_device(session, kSoundSensor, port);
}

void announce_stopped_analysers(Session& session) {
  auto& started = session.shared().state<StartedAnalysers>().devices;
  for (const void* const analyser : std::exchange(started, {})) announce_stopped(session, analyser);
}

std::vector<int> get_photo(Session& session) {
  const hal::Photo photo = take_photo(session);
  const auto width = static_cast<std::size_t>(photo->width);
  std::vector<int> reduced(photo->pixels.size() / 4);
  int* next = reduced.data();
  for (std::size_t y = 0; y + 1 < static_cast<std::size_t>(photo->height); y += 2) {
    const std::uint32_t* const upper = &photo->pixels[y * width];
    const std::uint32_t* const lower = upper + width;
    for (std::size_t x = 0; x + 1 < width; x += 2) {
      *next++ = median_color(upper[x], upper[x + 1], lower[x], lower[x + 1]);
    }
  }
  return reduced;
}

std::vector<int> get_still_image(Session& session) {
  const hal::Photo photo = take_photo(session);
  std::vector<int> bytes(3 * photo->pixels.size());
  int* next = bytes.data();
  for (const std::uint32_t pixel : photo->pixels) {
    for (const int shift : {16, 8, 0}) *next++ = static_cast<int>(pixel >> shift & 0xFF);
  }
  return bytes;
}

}  // namespace sinew::js
