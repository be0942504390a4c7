// Where a simulated robot drives, and how it is put together.
//
// As in TRIK Studio, x runs right and y down, and angles are degrees clockwise from the x axis.
// Every length is in centimetres.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <sinew/hal/image.hpp>
#include <sinew/hal/text_file.hpp>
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
  /// What grading rules call it.
  std::string id{};
};

/// A ball, a skittle or a cube. It blocks the robot and is seen as a wall is, and never moves.
struct Item {
  enum class Shape : std::uint8_t { circle, square };

  Shape shape = Shape::circle;
  /// Of its centre.
  Pose pose{};
  /// Its diameter, or its side.
  double size = 0;
  std::string id{};
  /// "Ball", "Skittle" or "Cube", which only rules can tell apart.
  std::string kind = "Ball";
};

/// A shape on the floor, which light sensors and the camera see.
struct Paint {
  enum class Shape : std::uint8_t {
    line,       // `points` are its ends, which are square
    curve,      // the four points of a cubic Bezier curve
    rectangle,  // two opposite corners
    ellipse,    // two opposite corners of the box around it
    freehand,   // the two ends of each of any number of strokes, which are round
  };
  enum class Pen : std::uint8_t { solid, none, dot, dash, dash_dot, dash_dot_dot };

  Shape shape = Shape::line;
  std::vector<Point> points{};
  double width = 2.1;
  Color color = kBlack;
  Pen pen = Pen::solid;
  /// Of a rectangle or an ellipse.
  std::optional<Color> fill{};
  std::string id{};
};

/// An image stretched over a rectangle of the floor, under the paint.
struct FloorPicture {
  std::shared_ptr<const Image> image;
  Point corner{};
  Point size{};
  /// A backdrop is only in the picture of the run, and no sensor sees it.
  bool is_backdrop = false;
};

/// A zone whose visits the report lists. No sensor sees it.
struct Region {
  enum class Shape : std::uint8_t { rectangle, ellipse };

  std::string id{};
  Shape shape = Shape::rectangle;
  /// Of the box around it: the top left corner, and the width and height.
  Point corner{};
  Point size{};
  /// If positive, the region is only a band of this width along the shape's outline.
  double band = 0;
  // How the picture shows it.
  std::string text{};
  Color color{135, 206, 250};
  bool visible = true;
};

enum class SensorType : std::uint8_t { none, infrared, sonar, light, touch };

struct SensorMount {
  SensorType type = SensorType::none;
  /// From the centre of a robot that faces along x.
  Pose pose{};
};

/// The middle of the robot's front edge, looking forward.
inline constexpr Pose kFrontOfRobot{.position = {8.75, 0}};

/// The bytes of a JPEG or PNG file.
struct PhotoFile {
  std::string name{};
  std::string bytes{};
};

/// Grading rules, which a Checker applies.
struct Rules;

/// By default an empty white floor.
struct World {
  std::vector<Wall> walls{};
  /// Of the body's centre.
  Pose start{};
  /// The ports of the motors that drive the wheels. Empty: that wheel has none.
  std::string left_wheel = "M4";
  std::string right_wheel = "M3";
  /// By port. These replace the standard sensors, and SensorType::none takes one away. Where one
  /// sticks out of the body, it collides too.
  std::map<std::string, SensorMount> sensors{};
  Pose camera = kFrontOfRobot;
  Pose lidar{};

  /// From the bottom up.
  Color floor_color = kWhite;
  std::vector<FloorPicture> pictures{};
  std::vector<Paint> paint{};
  std::vector<Region> regions{};

  bool noisy_motors = false;
  bool noisy_sensors = false;

  /// What its file holds that the simulator leaves out, as phrases such as "2 balls".
  std::vector<std::string> unmodelled{};

  std::vector<Item> items{};
  /// The body's length along its heading, and its width. The wheels and their track scale with it.
  Point body_size{17.5, 17.5};
  /// Takes the place of `floor_color` in the picture of the run. No sensor sees it.
  std::optional<Color> backdrop_color{};

  /// What a world that lists the robot's sensors has besides `sensors`.
  struct Equipment {
    bool camera = false;
    bool lidar = false;
  };
  /// If set, the robot has only this and `sensors`, and no standard sensor on any other port.
  std::optional<Equipment> equipment{};
  /// Whether the ports also go by their names on the 2014 controller: B1 to B4 for the encoders,
  /// and C1 to C3 and E1 to E3 for the servos.
  bool has_2014_port_names = false;

  /// Null if it has none. A world with rules is a *field*.
  std::shared_ptr<const Rules> rules{};
  /// Ports by the other names that rules may call them, such as "left".
  std::map<std::string, std::string> port_aliases{};
  /// If there are any, the camera gives these in place of the floor, as it does the files of
  /// SimulatorOptions::photo_folder.
  std::vector<PhotoFile> photos{};
};

/// Reads a world that TRIK Studio has saved as XML, of up to 16 MiB, or that of a Project if the
/// name ends in `.qrs`. `encoding` is for XML that does not name its own. Throws InputError.
[[nodiscard]] World load_world(const std::string& path, const Encoding& encoding = {});
/// The same from memory. `file` is the name to use in errors, and pictures that the world only
/// names are looked for beside it.
[[nodiscard]] World parse_world(std::string_view xml, std::string_view file,
                                const Encoding& encoding = {});

}  // namespace sinew::hal
