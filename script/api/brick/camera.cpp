// Photos, and the *analysers*: the sensors that compute their readings from the camera or the
// microphones, and must be started first.
#include <algorithm>

#include "api/brick/devices.hpp"

namespace sinew::api {
namespace {

using hal::ColorSensor;
using hal::LineSensor;
using hal::ObjectSensor;
using hal::SoundSensor;

/// The analysers that the program has started and not stopped, in the order of their starts.
struct StartedAnalysers {
  std::vector<const void*> devices;
};

void announce_stopped(Caller& caller, const void* analyser) {
  caller.program().signal(analyser, "stopped")->emit();
  caller.program().signal(nullptr, "stopped")->emit();  // brick's
}

template <class Kind>
void start_analyser(Caller& caller, Kind& analyser, std::optional<bool> preview) {
  analyser.init(preview.value_or(false));
  auto& started = caller.program().state<StartedAnalysers>().devices;
  std::erase(started, &analyser);
  started.push_back(&analyser);
}

template <class Kind>
void stop_analyser(Caller& caller, Kind& analyser) {
  analyser.stop();
  if (std::erase(caller.program().state<StartedAnalysers>().devices, &analyser) > 0) {
    announce_stopped(caller, &analyser);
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
constexpr auto kTracker = table<Kind>(                              //
    bind<start_analyser<Kind>>("init", InDefinitionPass::skipped),  //
    bind<&Kind::detect>("detect", InDefinitionPass::skipped),       //
    bind<read_three<Kind>>("read"),                                 //
    bind<get_target<Kind>>("getDetectParameters"),                  //
    bind<stop_analyser<Kind>>("stop", InDefinitionPass::skipped),   //
    signal("stopped"));

std::array<int, 3> read_cell(Caller& caller, ColorSensor& sensor, int row, int column) {
  const hal::ColorGrid grid = sensor.read();
  // Studio's model has one colour, and ignores the cell.
  if (conventions_of(caller).is_studio_model) row = column = 1;
  if (row < 1 || row > grid.rows || column < 1 || column > grid.columns) {
    caller.warn("the colour sensor's cells go from (1, 1) to (" + std::to_string(grid.rows) + ", " +
                std::to_string(grid.columns) + "); any other reads as [-1, -1, -1]");
    return {-1, -1, -1};
  }
  const hal::Color color = grid.at(row - 1, column - 1);
  return {color.red, color.green, color.blue};
}

constexpr auto kColorSensor = table<ColorSensor>(                          //
    bind<start_analyser<ColorSensor>>("init", InDefinitionPass::skipped),  //
    bind<read_cell>("read"),                                               //
    bind<stop_analyser<ColorSensor>>("stop", InDefinitionPass::skipped),   //
    signal("stopped"));

constexpr auto kSoundSensor = table<SoundSensor>(                          //
    bind<start_analyser<SoundSensor>>("init", InDefinitionPass::skipped),  //
    bind<&SoundSensor::detect>("detect", InDefinitionPass::skipped),       //
    bind<&SoundSensor::set_volume>("volume", InDefinitionPass::skipped),   //
    bind<read_three<SoundSensor>>("read"),                                 //
    bind<stop_analyser<SoundSensor>>("stop", InDefinitionPass::skipped),   //
    signal("stopped"));

/// The last photo that any thread of the program took.
struct LatestPhoto {
  hal::Photo photo;
};

/// Without a camera the photo is empty.
hal::Photo take_photo(Caller& caller) {
  const hal::Robot& robot = caller.thread().robot();
  hal::Photo& latest = caller.program().state<LatestPhoto>().photo;
  // A definition pass must not use up the next picture in a folder of photos.
  if (caller.in_definition_pass() && latest) return latest;
  if (auto* const camera = robot.find<hal::Camera>()) return latest = camera->read();
  caller.warn(robot.explain_missing<hal::Camera>() + ", so photos are empty");
  return std::make_shared<hal::Image>();
}

/// Reduces four pixels to one. In each channel it takes the mean of the middle two values.
int median_color(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
  const auto median = [&](std::uint32_t mask) {
    const std::uint32_t low = std::max(std::min(a & mask, b & mask), std::min(c & mask, d & mask));
    const std::uint32_t high = std::min(std::max(a & mask, b & mask), std::max(c & mask, d & mask));
    return (low + high) / 2 & mask;
  };
  return static_cast<int>(median(0xFF0000) | median(0xFF00) | median(0xFF));
}

}  // namespace

Object get_line_sensor(Caller& caller, const std::string& port) {
  return find_device(caller, kTracker<LineSensor>, port);
}

Object get_object_sensor(Caller& caller, const std::string& port) {
  return find_device(caller, kTracker<ObjectSensor>, port);
}

Object get_color_sensor(Caller& caller, const std::string& port) {
  return find_device(caller, kColorSensor, port);
}

Object get_sound_sensor(Caller& caller, const std::string& port) {
  return find_device(caller, kSoundSensor, port);
}

void announce_stopped_analysers(Caller& caller) {
  auto& started = caller.program().state<StartedAnalysers>().devices;
  for (const void* const analyser : std::exchange(started, {})) announce_stopped(caller, analyser);
}

std::vector<int> get_photo(Caller& caller) {
  const hal::Photo photo = take_photo(caller);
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

std::vector<int> get_still_image(Caller& caller) {
  const hal::Photo photo = take_photo(caller);
  std::vector<int> bytes(3 * photo->pixels.size());
  int* next = bytes.data();
  for (const std::uint32_t pixel : photo->pixels) {
    for (const int shift : {16, 8, 0}) *next++ = static_cast<int>(pixel >> shift & 0xFF);
  }
  return bytes;
}

}  // namespace sinew::api
