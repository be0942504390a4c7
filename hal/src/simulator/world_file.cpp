// Reads TRIK Studio's world files, in both the old and the present layout.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <pugixml.hpp>

#include "simulator/dimensions.hpp"
#include "simulator/geometry.hpp"

namespace sinew::hal {
namespace {

/// Room for the floor pictures that Studio embeds.
constexpr std::size_t kLimitInMib = 16;
/// Far beyond any floor, and small enough that no sum or product of lengths loses a millimetre.
constexpr double kLargestNumber = 1e9;

struct Scenery {
  const char* group;  // under <world>
  const char* one;
  const char* many;
};

constexpr std::array kUnmodelledScenery{
    Scenery{"colorFields", "painted shape", "painted shapes"},
    Scenery{"images", "floor picture", "floor pictures"},
    Scenery{"regions", "region", "regions"},
    Scenery{"balls", "ball", "balls"},
    Scenery{"skittles", "skittle", "skittles"},
    Scenery{"cubes", "cube", "cubes"},
};

std::size_t count_elements(pugi::xml_node parent) {
  return static_cast<std::size_t>(std::count_if(
      parent.begin(), parent.end(), [](auto child) { return child.type() == pugi::node_element; }));
}

std::optional<double> to_number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(std::abs(value) <= kLargestNumber)) return {};
  return value;
}

/// A port is written "name###direction###aliases###variable".
std::string port_name(pugi::xml_attribute attribute) {
  const std::string_view port = attribute.value();
  return std::string(port.substr(0, port.find("###")));
}

bool is_among(const auto& ports, std::string_view port) {
  return std::ranges::find(ports, port) != ports.end();
}

class WorldReader {
 public:
  WorldReader(std::string_view xml, std::string_view file) : xml_(xml), file_(file) {}

  World read() {
    const pugi::xml_parse_result parsed = document_.load_buffer(xml_.data(), xml_.size());
    offsets_are_bytes_ = parsed.encoding == pugi::encoding_utf8;
    if (xml_.starts_with("PK")) refuse(-1, "this is an archive; export the world from it as XML");
    if (!parsed) refuse(parsed.offset, std::string("bad XML: ") + parsed.description());

    const pugi::xml_node root = document_.document_element();
    const pugi::xml_node scene = root.child("world");
    if (!scene) refuse(root, "holds no <world>, so this is not a TRIK Studio world");
    const pugi::xml_node robot = root.child("robots").child("robot");

    read_unit(root.child("settings"));
    for (const pugi::xml_node wall : scene.child("walls").children("wall")) read_wall(wall);
    const pugi::xml_node body = scene.child("robot") ? scene.child("robot") : robot;
    read_start(body);
    read_wheel(robot.child("wheels"), "left", world_.left_wheel);
    read_wheel(robot.child("wheels"), "right", world_.right_wheel);
    for (const pugi::xml_node sensor : robot.child("sensors").children("sensor")) {
      read_sensor(sensor);
    }
    list_unmodelled(root);
    return std::move(world_);
  }

 private:
  void read_unit(pugi::xml_node settings) {
    const std::string_view unit = settings.attribute("sizeUnit").value();
    if (unit == "mm") {
      unit_ = 0.1;
    } else if (unit == "cm") {
      unit_ = 1;
    } else if (unit == "m") {
      unit_ = 100;
    } else if (!unit.empty() && unit != "px") {
      refuse(settings, "sizeUnit", "px, mm, cm or m");
    }
  }

  void read_wall(pugi::xml_node node) {
    Wall wall{.begin = point(node, "begin"), .end = point(node, "end")};
    const double thickness = number(node, "stroke-width", 0) * unit_;
    if (thickness < 0) refuse(node, "stroke-width", "zero or more");
    if (thickness > 0) wall.thickness = thickness;
    world_.walls.push_back(wall);
  }

  // The robot's own position is only where it stood when the file was saved.
  void read_start(pugi::xml_node body) {
    if (const pugi::xml_node marker = body.child("startPosition")) {
      world_.start = {Point{number(marker, "x"), number(marker, "y")} * unit_,
                      number(marker, "direction", 0)};
    } else if (body.attribute("position")) {
      world_.start = {point(body, "position") + kCornerToCentre, number(body, "direction", 0)};
    }
    for (const char* const side : {"width", "height"}) {
      if (std::abs(number(body, side, kBodySide / unit_) * unit_ - kBodySide) > kPixel) {
        world_.unmodelled.push_back(std::string("the robot's own ") + side);
      }
    }
  }

  void read_wheel(pugi::xml_node wheels, const char* side, std::string& port) const {
    if (!wheels.attribute(side)) return;
    port = port_name(wheels.attribute(side));
    if (!port.empty() && !is_among(kMotorPorts, port)) refuse(wheels, side, "a port from M1 to M4");
  }

  void read_sensor(pugi::xml_node node) {
    std::string_view type = node.attribute("type").value();
    type.remove_prefix(type.rfind(':') + 1);
    if (type.empty() || type == "Motor" || type == "EncoderSensor") return;
    const std::string port = port_name(node.attribute("port"));
    if (port.empty() || is_among(kMotorPorts, port) || is_among(kEncoderPorts, port)) {
      refuse(node, "port", "a sensor's port");
    }
    SensorMount& mount = world_.sensors[port];
    if (type == "TrikInfraredSensor") {
      mount.type = SensorType::infrared;
    } else if (type == "TrikSonarSensor") {
      mount.type = SensorType::sonar;
    } else if (type == "RangeSensor") {
      mount.type = port.starts_with('A') ? SensorType::infrared : SensorType::sonar;
    } else {
      world_.unmodelled.push_back("the " + std::string(type) + " on " + port);
      return;
    }
    mount.pose = {point(node, "position") - kCornerToCentre, number(node, "direction", 0)};
  }

  void list_unmodelled(pugi::xml_node root) {
    for (const Scenery& scenery : kUnmodelledScenery) {
      const std::size_t count = count_elements(root.child("world").child(scenery.group));
      if (count == 0) continue;
      world_.unmodelled.push_back(std::to_string(count) + " " +
                                  (count == 1 ? scenery.one : scenery.many));
    }
    for (const char* const setting : {"realisticPhysics", "realisticMotors", "realisticSensors"}) {
      if (root.child("settings").attribute(setting).as_bool()) {
        world_.unmodelled.push_back(std::string("the setting ") + setting);
      }
    }
    if (count_elements(root.child("robots")) > 1) {
      world_.unmodelled.emplace_back("every robot but the first");
    }
    if (count_elements(root.child("constraints")) > 0) {
      world_.unmodelled.emplace_back("the grading constraints");
    }
  }

  double number(pugi::xml_node node, const char* name, std::optional<double> absent = {}) const {
    const pugi::xml_attribute attribute = node.attribute(name);
    const std::optional<double> value = attribute ? to_number(attribute.value()) : absent;
    if (!value) refuse(node, name, "a number such as -12.5, of at most 1e9");
    return *value;
  }

  Point point(pugi::xml_node node, const char* name) const {
    const std::string_view text = node.attribute(name).value();
    const std::size_t colon = text.find(':');
    const std::optional<double> x = to_number(text.substr(0, colon));
    const std::optional<double> y = to_number(text.substr(colon + 1));
    if (colon == std::string_view::npos || !x || !y) refuse(node, name, "a point such as 10:-2.5");
    return Point{*x, *y} * unit_;
  }

  [[noreturn]] void refuse(pugi::xml_node node, const char* name, const char* expected) const {
    const pugi::xml_attribute attribute = node.attribute(name);
    refuse(node, attribute ? std::string("has ") + name + "=\"" + attribute.value() +
                                 "\", which must be " + expected
                           : std::string("lacks ") + name + ", which must be " + expected);
  }

  [[noreturn]] void refuse(pugi::xml_node node, const std::string& cause) const {
    refuse(node.offset_debug(), std::string("<") + node.name() + "> " + cause);
  }

  [[noreturn]] void refuse(std::ptrdiff_t offset, const std::string& cause) const {
    std::string place(file_);
    if (offset >= 0 && offsets_are_bytes_) {
      const std::string_view before = xml_.substr(0, static_cast<std::size_t>(offset));
      place += ':' + std::to_string(std::ranges::count(before, '\n') + 1);
    }
    throw InputError(place + ": " + cause);
  }

  static constexpr Point kCornerToCentre{kBodySide / 2, kBodySide / 2};

  std::string_view xml_;
  std::string_view file_;
  pugi::xml_document document_;
  bool offsets_are_bytes_ = false;  // pugixml counts in the text as converted to UTF-8
  double unit_ = kPixel;
  World world_;
};

}  // namespace

World parse_world(std::string_view xml, std::string_view file) {
  return WorldReader(xml, file).read();
}

World load_world(const std::string& path) {
  return parse_world(read_input_file(path, kLimitInMib), path);
}

}  // namespace sinew::hal
