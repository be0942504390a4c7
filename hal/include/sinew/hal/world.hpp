// Where a simulated robot drives, and how it is put together.
//
// As in TRIK Studio, x runs right and y down, and angles are degrees clockwise from the x axis.
// Every length is in centimetres.
#pragma once

#include <cstdint>
#include <map>
#include <sinew/hal/input_file.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::hal {

struct Point {
  double x = 0;
  double y = 0;
};

struct Pose {
  Point position{};
  double heading = 0;
};

/// A solid bar with flat ends.
struct Wall {
  Point begin;
  Point end;
  double thickness = 3.5;
};

enum class SensorType : std::uint8_t { none, infrared, sonar };

struct SensorMount {
  SensorType type = SensorType::none;
  /// From the centre of a robot that faces along x.
  Pose pose{};
};

/// By default an empty floor.
struct World {
  std::vector<Wall> walls{};
  /// Of the body's centre.
  Pose start{};
  /// The ports of the motors that drive the wheels. Empty: that wheel has none.
  std::string left_wheel = "M4";
  std::string right_wheel = "M3";
  /// By port. These replace the standard sensors, and SensorType::none takes one away.
  std::map<std::string, SensorMount> sensors{};
  /// What its file holds that the simulator leaves out, as phrases such as "2 balls".
  std::vector<std::string> unmodelled{};
};

/// Reads a world that TRIK Studio has saved as XML, of up to 16 MiB. Throws InputError.
[[nodiscard]] World load_world(const std::string& path);
/// The same from memory. `file` is the name to use in errors.
[[nodiscard]] World parse_world(std::string_view xml, std::string_view file);

}  // namespace sinew::hal
