// Reads TRIK Studio's world files, in both the old and the present layout.

#include <sinew/hal/project.hpp>

#include "sim/world/dimensions.hpp"
#include "sim/world/geometry.hpp"
#include "sim/world/world_xml.hpp"

namespace sinew::hal {
namespace sim {
namespace {

/// Room for the floor pictures that Studio embeds.
constexpr std::size_t kLimitInMib = 16;

/// The groups under <world> that are always read, or mean nothing to a run.
constexpr std::array<std::string_view, 9> kKnownGroups{"walls",  "colorFields", "regions",
                                                       "images", "background",  "robot",
                                                       "wheels", "comments",    "trace"};

/// A field has a dozen or so. A round one costs as much as 16 walls, from far fewer bytes.
constexpr std::size_t kMostItems = 10'000;

struct ItemKind {
  const char* group;
  const char* name;
  Item::Shape shape;
  const char* size_attribute;
  double usual_size;
};
constexpr std::array kItemKinds{
    ItemKind{"balls", "Ball", Item::Shape::circle, "diameter", 30 * kPixel},
    ItemKind{"skittles", "Skittle", Item::Shape::circle, "diameter", 20 * kPixel},
    ItemKind{"cubes", "Cube", Item::Shape::square, "edgeSize", 4}};

class WorldReader {
 public:
  explicit WorldReader(const WorldXml& xml) : xml_(xml) {}

  World read(const ProjectExtras& extras) {
    for (const pugi::xml_node wall : xml_.items("walls")) read_wall(wall);
    if (!has_realistic_physics_) {
      for (const ItemKind& kind : kItemKinds) {
        for (const pugi::xml_node item : xml_.items(kind.group)) read_item(item, kind);
      }
    }
    read_robot(xml_, extras.starts_at_marker, world_);
    read_pictures(xml_, extras.blobs != nullptr ? *extras.blobs : xml_, world_);
    read_floor(xml_, world_);
    world_.noisy_motors = xml_.settings().attribute("realisticMotors").as_bool();
    world_.noisy_sensors = xml_.settings().attribute("realisticSensors").as_bool();
    world_.rules = read_rules(xml_, extras.templates);
    list_unmodelled();
    return std::move(world_);
  }

 private:
  void read_wall(pugi::xml_node node) {
    Wall wall{.begin = xml_.point(node, "begin"), .end = xml_.point(node, "end")};
    const double thickness = xml_.width(node, "stroke-width", 0);
    if (thickness > 0) wall.thickness = thickness;
    wall.id = node.attribute("id").value();
    world_.walls.push_back(std::move(wall));
  }

  void read_item(pugi::xml_node node, const ItemKind& kind) {
    if (world_.items.size() == kMostItems) {
      xml_.refuse(node, "is beyond the limit of 10,000 balls, skittles and cubes");
    }
    const double size = xml_.width(node, kind.size_attribute, kind.usual_size);
    const double rotation = xml_.angle(node, "rotation");
    // `begin` is the top left corner, which has turned with the item.
    const Point centre =
        node.attribute("begin")
            ? xml_.point(node, "begin") + turned({size / 2, size / 2}, direction(radians(rotation)))
            : Point{xml_.length(node, "x", 0), xml_.length(node, "y", 0)};
    // The solid part of a round item is a pixel smaller all round than its picture.
    const double solid = kind.shape == Item::Shape::circle ? size - 2 * kPixel : size;
    if (solid <= 0) return;
    world_.items.push_back(
        {kind.shape, {centre, rotation}, solid, node.attribute("id").value(), kind.name});
  }

  [[nodiscard]] bool is_read(std::string_view group) const {
    const auto holds_items = [group](const ItemKind& kind) { return group == kind.group; };
    return std::ranges::count(kKnownGroups, group) > 0 ||
           (!has_realistic_physics_ && std::ranges::any_of(kItemKinds, holds_items));
  }

  void list_unmodelled() {
    // Studio names each group for its items, as in <balls><ball/></balls>.
    for (const pugi::xml_node group : xml_.scene()) {
      const std::size_t count = elements_in(group).size();
      if (count == 0 || is_read(group.name())) continue;
      std::string_view name = group.name();
      if (count == 1 && name.ends_with('s')) name.remove_suffix(1);
      world_.unmodelled.push_back(std::to_string(count) + ' ' + std::string(name));
    }
    if (has_realistic_physics_) world_.unmodelled.emplace_back("the setting realisticPhysics");
  }

  const WorldXml& xml_;
  /// Studio then lets the robot push the items about, so they must not stand in its way.
  const bool has_realistic_physics_ = xml_.settings().attribute("realisticPhysics").as_bool();
  World world_;
};

}  // namespace

World read_world(const WorldXml& xml, const ProjectExtras& extras) {
  return WorldReader(xml).read(extras);
}

}  // namespace sim

World parse_world(std::string_view xml, std::string_view file, const Encoding& encoding) {
  return sim::read_world({xml, file, encoding});
}

World load_world(const std::string& path, const Encoding& encoding) {
  if (is_project_name(path)) return Project::load(path).world();
  return parse_world(read_input_file(path, sim::kLimitInMib), path, encoding);
}

}  // namespace sinew::hal
