// Sensors whose reading is more than one number: the lidar, PWM capture and the camera's modes.
#pragma once

#include <array>
#include <memory>
#include <sinew/hal/image.hpp>
#include <sinew/hal/meter.hpp>
#include <vector>

namespace sinew::hal {

/// Millimetres, for each degree clockwise from straight ahead. 0: nothing came back.
using Scan = std::array<int, 360>;

class Lidar : public Meter<Scan> {
 public:
  static constexpr std::string_view kKind = "lidar";
  static constexpr std::size_t kRawSlots = 36'000;

  /// Millimetres, for each hundredth of a degree. Most slots are 0.
  virtual std::vector<int> read_raw();

 protected:
  using Meter::Meter;
};

struct Pulses {
  std::array<int, 3> frequency{};
  int duty = 0;
  int raw_duty = 0;
};

class PwmCapture : public Meter<Pulses> {
 public:
  static constexpr std::string_view kKind = "PWM capture";

 protected:
  using Meter::Meter;
};

/// Never null.
using Photo = std::shared_ptr<const Image>;

/// Each reading is a photo.
class Camera : public Meter<Photo> {
 public:
  static constexpr std::string_view kKind = "camera";
  static constexpr int kWidth = 320;
  static constexpr int kHeight = 240;

 protected:
  using Meter::Meter;
};

/// A sensor that works out its readings from a camera or microphones, between init() and stop().
template <class T>
class Analyser : public Meter<T> {
 public:
  /// Starts it, which on the board takes seconds. `preview` shows its view on the display.
  virtual void init(bool preview) = 0;

 protected:
  using Meter<T>::Meter;
};

/// A range of colours: a middle, and how far from it still matches.
struct ColorRange {
  int hue = 0;
  int saturation = 0;
  int value = 0;
  int hue_tolerance = 0;
  int saturation_tolerance = 0;
  int value_tolerance = 0;
};

/// Looks for one colour.
template <class T>
class Tracker : public Analyser<T> {
 public:
  /// From now on it looks for the colour that is in the middle of its view.
  virtual void detect() = 0;
  [[nodiscard]] virtual ColorRange target() const = 0;

 protected:
  using Analyser<T>::Analyser;
};

struct LineSighting {
  /// From -100 (left) to 100.
  int x = 0;
  /// How likely a crossing is, and how much of the view the line fills: 0 to 100.
  int crossing = 0;
  int size = 0;
};

class LineSensor : public Tracker<LineSighting> {
 public:
  static constexpr std::string_view kKind = "line sensor";

 protected:
  using Tracker::Tracker;
};

struct ObjectSighting {
  /// From -100 (left, top) to 100.
  int x = 0;
  int y = 0;
  /// From 0 to 100.
  int size = 0;
};

class ObjectSensor : public Tracker<ObjectSighting> {
 public:
  static constexpr std::string_view kKind = "object sensor";

 protected:
  using Tracker::Tracker;
};

/// The mean colours of the cells of the camera's view.
struct ColorGrid {
  /// Far finer than the usual 3 by 3, and still quick to copy.
  static constexpr std::size_t kMostCells = 100;

  int rows = 3;
  int columns = 3;
  std::array<Color, kMostCells> cells{};

  /// Counted from 0. Throws std::out_of_range.
  [[nodiscard]] Color at(int row, int column) const;
};

class ColorSensor : public Analyser<ColorGrid> {
 public:
  static constexpr std::string_view kKind = "colour sensor";

 protected:
  using Analyser::Analyser;
};

struct SoundBearing {
  int angle = 0;
  int left = 0;
  int right = 0;
};

class SoundSensor : public Analyser<SoundBearing> {
 public:
  static constexpr std::string_view kKind = "sound sensor";

  virtual void detect() = 0;
  virtual void set_volume(int factor) = 0;

 protected:
  using Analyser::Analyser;
};

}  // namespace sinew::hal
