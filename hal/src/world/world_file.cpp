// Reads TRIK Studio's world files, in both the old and the present layout.
#include "input/text.hpp"
#include "world/dimensions.hpp"
#include "world/geometry.hpp"
#include "world/world_xml.hpp"

namespace sinew::hal {
namespace sim {
namespace {

/// Room for the floor pictures that Studio embeds.
constexpr std::size_t kLimitInMib = 16;

constexpr Point kCornerToCentre{kBodySide / 2, kBodySide / 2};

/// Devices that Studio lists among the sensors, and whose place means nothing.
constexpr std::array<std::string_view, 5> kUnplaced{"", "Motor", "EncoderSensor", "GyroscopeSensor",
                                                    "AccelerometerSensor"};
constexpr std::array<std::string_view, 4> kCameraModes{"VideoCamera", "LineSensor", "ObjectSensor",
                                                       "ColorSensor"};
/// The groups under <world> that are read, or mean nothing to a run.
constexpr std::array<std::string_view, 9> kKnownGroups{"walls",  "colorFields", "regions",
                                                       "images", "background",  "robot",
                                                       "wheels", "comments",    "trace"};

bool is_among(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::size_t count_elements(pugi::xml_node parent) {
  return static_cast<std::size_t>(std::count_if(
      parent.begin(), parent.end(), [](auto child) { return child.type() == pugi::node_element; }));
}

/// A port is written "name###direction###aliases###variable".
std::string port_name(pugi::xml_attribute attribute) {
  const std::string_view port = attribute.value();
  return std::string(trim(port.substr(0, port.find("###"))));
}

/// Such as A1 or D2. A look-alike letter of another script would silently name no port.
bool is_sensor_port(std::string_view port) {
  return !port.empty() && !is_among(kMotorPorts, port) && !is_among(kEncoderPorts, port) &&
         port.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == std::string_view::npos;
}

SensorType sensor_type(std::string_view type, std::string_view port) {
  if (type == "InfraredSensor") return SensorType::infrared;
  if (type == "SonarSensor") return SensorType::sonar;
  if (type == "LightSensor") return SensorType::light;
  if (type == "TouchSensor") return SensorType::touch;
  if (type != "RangeSensor") return SensorType::none;
  return port.starts_with('A') ? SensorType::infrared : SensorType::sonar;
}

class WorldReader {
 public:
  WorldReader(std::string_view text, std::string_view file) : xml_(text, file) {}

  World read() {
    const pugi::xml_node robot = xml_.root().child("robots").child("robot");
    for (const pugi::xml_node wall : xml_.items("walls")) read_wall(wall);
    read_start(xml_.scene().child("robot") ? xml_.scene().child("robot") : robot);
    read_wheels(robot.child("wheels"));
    for (const pugi::xml_node sensor : robot.child("sensors").children("sensor")) {
      read_sensor(sensor);
    }
    read_pictures(xml_, world_);
    read_floor(xml_, world_);
    world_.noisy_motors = xml_.settings().attribute("realisticMotors").as_bool();
    world_.noisy_sensors = xml_.settings().attribute("realisticSensors").as_bool();
    list_unmodelled();
    return std::move(world_);
  }

 private:
  void read_wall(pugi::xml_node node) {
    Wall wall{.begin = xml_.point(node, "begin"), .end = xml_.point(node, "end")};
    const double thickness = xml_.width(node, "stroke-width", 0);
    if (thickness > 0) wall.thickness = thickness;
    world_.walls.push_back(wall);
  }

  // The robot's own position is only where it stood when the file was saved.
  void read_start(pugi::xml_node body) {
    if (const pugi::xml_node marker = body.child("startPosition")) {
      world_.start = {{xml_.length(marker, "x"), xml_.length(marker, "y")},
                      xml_.angle(marker, "direction")};
    } else if (body.attribute("position")) {
      world_.start = {xml_.point(body, "position") + kCornerToCentre,
                      xml_.angle(body, "direction")};
    }
    for (const char* const side : {"width", "height"}) {
      if (std::abs(xml_.length(body, side, kBodySide) - kBodySide) > kPixel) {
        world_.unmodelled.push_back(std::string("the robot's own ") + side);
      }
    }
  }

  void read_wheels(pugi::xml_node wheels) {
    read_wheel(wheels, "left", world_.left_wheel);
    read_wheel(wheels, "right", world_.right_wheel);
    if (!world_.left_wheel.empty() && world_.left_wheel == world_.right_wheel) {
      xml_.refuse(wheels, "puts both wheels on " + world_.left_wheel);
    }
  }

  void read_wheel(pugi::xml_node wheels, const char* side, std::string& port) const {
    if (!wheels.attribute(side)) return;
    port = port_name(wheels.attribute(side));
    if (port == "None") port.clear();
    if (!port.empty() && !is_among(kMotorPorts, port)) {
      xml_.refuse(wheels, side, "a port from M1 to M4");
    }
  }

  void read_sensor(pugi::xml_node node) {
    std::string_view name = trim(node.attribute("type").value());
    name.remove_prefix(name.rfind(':') + 1);
    const std::string_view type = name.substr(name.starts_with("Trik") ? 4 : 0);
    if (is_among(kUnplaced, type) || type.ends_with("Motor")) return;
    const std::string port = port_name(node.attribute("port"));
    const auto place = [&] {
      return Pose{xml_.point(node, "position") - kCornerToCentre, xml_.angle(node, "direction")};
    };
    if (is_among(kCameraModes, type)) {
      world_.camera = place();
    } else if (type.starts_with("Lidar")) {
      world_.lidar = place();
    } else if (const SensorType known = sensor_type(type, port); known != SensorType::none) {
      if (!is_sensor_port(port)) xml_.refuse(node, "port", "a sensor's port, such as A1");
      world_.sensors[port] = {known, place()};
    } else {
      if (is_sensor_port(port)) world_.sensors[port] = {};
      world_.unmodelled.push_back("the " + std::string(name) + " on " + port);
    }
  }

  void list_unmodelled() {
    // Studio names each group for its items, as in <balls><ball/></balls>.
    for (const pugi::xml_node group : xml_.scene()) {
      const std::size_t count = count_elements(group);
      if (count == 0 || is_among(kKnownGroups, group.name())) continue;
      std::string_view name = group.name();
      if (count == 1 && name.ends_with('s')) name.remove_suffix(1);
      world_.unmodelled.push_back(std::to_string(count) + ' ' + std::string(name));
    }
    if (xml_.settings().attribute("realisticPhysics").as_bool()) {
      world_.unmodelled.emplace_back("the setting realisticPhysics");
    }
    if (count_elements(xml_.root().child("robots")) > 1) {
      world_.unmodelled.emplace_back("every robot but the first");
    }
    if (count_elements(xml_.root().child("constraints")) > 0) {
      world_.unmodelled.emplace_back("the grading constraints");
    }
  }

  WorldXml xml_;
  World world_;
};

}  // namespace
}  // namespace sim

World parse_world(std::string_view xml, std::string_view file) {
  return sim::WorldReader(xml, file).read();
}

World load_world(const std::string& path) {
  return parse_world(read_input_file(path, sim::kLimitInMib), path);
}

}  // namespace sinew::hal
