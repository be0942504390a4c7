// A world file's attributes, as lengths in centimetres, points and colours.
#pragma once

#include <optional>
#include <sinew/hal/world.hpp>
#include <span>

#include "text/xml_file.hpp"

namespace sinew::hal::sim {

/// A missing attribute throws InputError, unless the function is given a value for that case.
class WorldXml : public XmlFile {
 public:
  /// Refuses a file that holds no world.
  WorldXml(std::string_view text, std::string_view name, const Encoding& encoding);

  [[nodiscard]] pugi::xml_node scene() const { return root().child("world"); }
  [[nodiscard]] pugi::xml_node settings() const { return root().child("settings"); }
  /// The elements of every `group` under <world>.
  [[nodiscard]] std::vector<pugi::xml_node> items(const char* group) const;

  /// In degrees; 0 if it is absent.
  [[nodiscard]] double angle(pugi::xml_node node, const char* name) const;
  [[nodiscard]] double length(pugi::xml_node node, const char* name,
                              std::optional<double> absent = {}) const;
  /// A length of zero or more.
  [[nodiscard]] double width(pugi::xml_node node, const char* name, double absent) const;
  [[nodiscard]] Point point(pugi::xml_node node, const char* name,
                            std::optional<Point> absent = {}) const;
  /// Fills `lengths` from a value such as "1:2:3".
  void read_lengths(pugi::xml_node node, const char* name, std::span<double> lengths,
                    std::string_view expected) const;
  /// An empty value counts as absent.
  [[nodiscard]] Color color(pugi::xml_node node, const char* name, Color absent) const;

 private:
  double unit_;
};

/// Reads where the robot starts, its size, its wheels and its sensors.
void read_robot(const WorldXml& xml, World& world);
/// Reads the paint and the regions.
void read_floor(const WorldXml& xml, World& world);
void read_pictures(const WorldXml& xml, World& world);

}  // namespace sinew::hal::sim
