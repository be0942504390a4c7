// Parses and range-checks a world file's attributes, and converts its lengths to centimetres.
#include "sim/world/world_xml.hpp"

#include <sinew/hal/text.hpp>

#include "sim/world/dimensions.hpp"

namespace sinew::hal::sim {
namespace {

/// In centimetres. Far beyond any floor, and within what Cairo's coordinates hold.
constexpr double kLongest = 100'000;
/// Studio lets a heading grow with each turn.
constexpr double kLargestAngle = 1e9;

std::string_view unless_archive(std::string_view text, std::string_view name) {
  if (!text.starts_with("PK")) return text;
  throw InputError(std::string(name) + ": this is an archive; a project's name must end in .qrs");
}

double unit_of(const XmlFile& xml, pugi::xml_node settings) {
  const std::string_view unit = trim(settings.attribute("sizeUnit").value());
  if (unit == "mm") return 0.1;
  if (unit == "cm") return 1;
  if (unit == "m") return 100;
  if (!unit.empty() && unit != "px") xml.refuse(settings, "sizeUnit", "px, mm, cm or m");
  return kPixel;
}

}  // namespace

WorldXml::WorldXml(std::string_view text, std::string_view name, const Encoding& encoding)
    : XmlFile(unless_archive(text, name), name, encoding), unit_(unit_of(*this, settings())) {
  if (!scene()) refuse(root(), "holds no <world>, so this is not a TRIK Studio world");
}

std::vector<pugi::xml_node> WorldXml::items(const char* group) const {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node parent : scene().children(group)) {
    for (const pugi::xml_node child : elements_in(parent)) found.push_back(child);
  }
  return found;
}

double WorldXml::angle(pugi::xml_node node, const char* name) const {
  const auto value =
      parse_in_range(node.attribute(name).as_string("0"), -kLargestAngle, kLargestAngle);
  if (!value) refuse(node, name, "an angle such as -12.5");
  return *value;
}

double WorldXml::length(pugi::xml_node node, const char* name, std::optional<double> absent) const {
  if (absent && !node.attribute(name)) return *absent;
  double value = 0;
  read_lengths(node, name, {&value, 1}, "a number such as -12.5");
  return value;
}

double WorldXml::width(pugi::xml_node node, const char* name, double absent) const {
  const double value = length(node, name, absent);
  if (value < 0) refuse(node, name, "zero or more");
  return value;
}

Point WorldXml::point(pugi::xml_node node, const char* name, std::optional<Point> absent) const {
  if (absent && !node.attribute(name)) return *absent;
  std::array<double, 2> values{};
  read_lengths(node, name, values, "a point such as 10:-2.5");
  return {values[0], values[1]};
}

void WorldXml::read_lengths(pugi::xml_node node, const char* name, std::span<double> lengths,
                            std::string_view expected) const {
  constexpr double kAny = std::numeric_limits<double>::max();
  std::string_view rest = node.attribute(name).value();
  for (double& length : lengths) {
    const std::string_view part = &length == &lengths.back() ? rest : take_until(rest, ':');
    const std::optional<double> value = parse_in_range(part, -kAny, kAny);
    if (!value) refuse(node, name, expected);
    length = *value * unit_;
    if (length < -kLongest || length > kLongest) refuse(node, name, "within 1 km");
  }
}

Color WorldXml::color(pugi::xml_node node, const char* name, Color absent) const {
  const std::string_view text = node.attribute(name).value();
  const std::optional<Color> value = text.empty() ? absent : parse_color(text);
  if (!value) refuse(node, name, "a colour such as red, #ff0000 or #80ff0000");
  return *value;
}

}  // namespace sinew::hal::sim
