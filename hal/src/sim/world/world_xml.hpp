// A world file's attributes, as lengths in centimetres, points and colours.
#pragma once

#include <optional>
#include <sinew/hal/world.hpp>
#include <span>

#include "sim/rules/rules.hpp"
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

/// What a project adds to the XML of its world.
struct ProjectExtras {
  /// Holds the pictures, in place of the world's own <blobs>.
  const XmlFile* blobs = nullptr;
  TemplateFiles templates{};
  /// Whether the robot starts at its start marker, wherever it was saved.
  bool starts_at_marker = false;
};

World read_world(const WorldXml& xml, const ProjectExtras& extras = {});

/// Reads where the robot starts, its size, its wheels and its sensors.
void read_robot(const WorldXml& xml, bool starts_at_marker, World& world);
/// Reads the paint and the regions.
void read_floor(const WorldXml& xml, World& world);
/// `blobs` is the file that holds the embedded ones, which may be `xml` itself.
void read_pictures(const WorldXml& xml, const XmlFile& blobs, World& world);

}  // namespace sinew::hal::sim
