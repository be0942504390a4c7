// Reads the robot of a world: where it starts, its size, its wheels and its sensors.
#include <sinew/hal/text.hpp>

#include "sim/world/dimensions.hpp"
#include "sim/world/geometry.hpp"
#include "sim/world/world_xml.hpp"

namespace sinew::hal::sim {
namespace {

/// The present one, that of Studio 3.2 and before, and none, as in a world written by hand.
constexpr std::array<std::string_view, 3> kTrikIds{"trikKitRobot", "trikV62KitRobot", ""};

/// Devices that Studio lists among the sensors, and whose place means nothing.
constexpr std::array<std::string_view, 4> kUnplaced{"Motor", "EncoderSensor", "GyroscopeSensor",
                                                    "AccelerometerSensor"};
constexpr std::array<std::string_view, 4> kCameraModes{"VideoCamera", "LineSensor", "ObjectSensor",
                                                       "ColorSensor"};

/// A port is written "name###direction###aliases###variable", with "$$$" between aliases.
std::string port_name(pugi::xml_attribute attribute) {
  const std::string_view port = attribute.value();
  return std::string(trim(port.substr(0, port.find("###"))));
}

/// Such as A1 or D2. A look-alike letter of another script would silently name no port.
bool is_sensor_port(std::string_view port) {
  return !port.empty() && !find_name(kMotorPorts, port) && !find_name(kEncoderPorts, port) &&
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

/// Studio keeps an entry for each kit that a project has ever used. Null if none is TRIK's.
pugi::xml_node find_trik_entry(pugi::xml_node robots) {
  return robots.find_child([](pugi::xml_node entry) {
    return std::string_view(entry.name()) == "robot" &&
           find_name(kTrikIds, trim(entry.attribute("id").value()));
  });
}

class RobotReader {
 public:
  RobotReader(const WorldXml& xml, World& world) : xml_(xml), world_(world) {}

  void read(bool starts_at_marker) {
    const pugi::xml_node robots = xml_.root().child("robots");
    const pugi::xml_node first = robots.child("robot");
    // When Studio converts the old layout, it takes the pose of the first entry, whatever its kit.
    const pugi::xml_node body = xml_.scene().child("robot") ? xml_.scene().child("robot") : first;
    read_size(body);
    read_start(body, starts_at_marker);

    const pugi::xml_node entry = find_trik_entry(robots);
    if (first && !entry) {
      world_.unmodelled.push_back("the robot " + in_quotes(first.attribute("id").value()) +
                                  ", which is not TRIK's");
    }
    for (const pugi::xml_node node : entry.child("configurators").children("configurator")) {
      read_aliases(node.attribute("port"));
    }
    read_wheels(entry.child("wheels"));
    if (const pugi::xml_node sensors = entry.child("sensors")) {
      World::Equipment equipment;
      for (const pugi::xml_node node : sensors.children("sensor")) read_sensor(node, equipment);
      world_.equipment = equipment;
    }
  }

 private:
  [[nodiscard]] Point corner_to_centre() const { return world_.body_size * 0.5; }

  void read_size(pugi::xml_node body) {
    if (!body.attribute("width") || !body.attribute("height")) return;
    const auto side = [&](const char* name) {
      const double length = xml_.length(body, name);
      if (length < kPixel) xml_.refuse(body, name, "a pixel or more");
      return length;
    };
    world_.body_size = {side("width"), side("height")};
  }

  // Studio starts a run where the robot was saved. Its marker is for the button that takes it back.
  void read_start(pugi::xml_node body, bool at_marker) {
    const pugi::xml_node marker = body.child("startPosition");
    if (body.attribute("position") && !(at_marker && marker)) {
      world_.start = {xml_.point(body, "position") + corner_to_centre(),
                      xml_.angle(body, "direction")};
    } else if (marker) {
      world_.start = {{xml_.length(marker, "x"), xml_.length(marker, "y")},
                      xml_.angle(marker, "direction")};
    }
  }

  void read_aliases(pugi::xml_attribute port) {
    std::string_view rest = port.value();
    for (int skipped = 0; skipped < 2; ++skipped) {
      take_until(rest, '#');
      rest = take_prefix(rest, "##") ? rest : "";
    }
    for (std::string_view aliases = take_until(rest, '#'); !aliases.empty();) {
      const std::string_view alias = take_until(aliases, '$');
      if (!alias.empty()) world_.port_aliases[std::string(alias)] = port_name(port);
    }
  }

  void read_wheels(pugi::xml_node wheels) {
    read_wheel(wheels, "left", world_.left_wheel);
    read_wheel(wheels, "right", world_.right_wheel);
    if (!world_.left_wheel.empty() && world_.left_wheel == world_.right_wheel) {
      xml_.refuse(wheels, "puts both wheels on " + world_.left_wheel);
    }
  }

  void read_wheel(pugi::xml_node wheels, const char* side, std::string& port) {
    if (!wheels.attribute(side)) return;
    read_aliases(wheels.attribute(side));
    port = port_name(wheels.attribute(side));
    if (port == "None") port.clear();
    if (!port.empty() && !find_name(kMotorPorts, port)) {
      xml_.refuse(wheels, side, "a port from M1 to M4");
    }
  }

  void read_sensor(pugi::xml_node node, World::Equipment& equipment) {
    std::string_view name = trim(node.attribute("type").value());
    name.remove_prefix(name.rfind(':') + 1);
    const std::string_view type = name.substr(name.starts_with("Trik") ? 4 : 0);
    const std::string port = port_name(node.attribute("port"));
    read_aliases(node.attribute("port"));
    if (type == "EncoderSensor" && port.starts_with('B')) world_.has_2014_port_names = true;
    if (find_name(kUnplaced, type) || type.ends_with("Motor")) return;
    const auto place = [&] {
      return Pose{xml_.point(node, "position") - corner_to_centre(), xml_.angle(node, "direction")};
    };
    if (find_name(kCameraModes, type)) {
      world_.camera = place();
      equipment.camera = true;
    } else if (type.starts_with("Lidar")) {
      world_.lidar = place();
      equipment.lidar = true;
    } else if (const SensorType known = sensor_type(type, port); known != SensorType::none) {
      if (!is_sensor_port(port)) xml_.refuse(node, "port", "a sensor's port, such as A1");
      world_.sensors[port] = {known, place()};
    } else {
      // Studio lists servos' ports without a type too, and always has servos on them.
      if (is_sensor_port(port) && !port.starts_with('S')) world_.sensors[port] = {};
      if (!type.empty()) world_.unmodelled.push_back("the " + std::string(name) + " on " + port);
    }
  }

  const WorldXml& xml_;
  World& world_;
};

}  // namespace

void read_robot(const WorldXml& xml, bool starts_at_marker, World& world) {
  RobotReader(xml, world).read(starts_at_marker);
}

}  // namespace sinew::hal::sim
