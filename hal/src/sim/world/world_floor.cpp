// Reads a world's paint and regions.
#include <sinew/hal/text.hpp>

#include "sim/world/dimensions.hpp"
#include "sim/world/geometry.hpp"
#include "sim/world/world_xml.hpp"

namespace sinew::hal::sim {
namespace {

/// In the order of Paint::Shape and Paint::Pen.
constexpr std::array<std::string_view, 5> kShapes{"line", "cubicBezier", "rectangle", "ellipse",
                                                  "stylus"};
constexpr std::array<std::string_view, 6> kPens{"solid", "none",    "dot",
                                                "dash",  "dashdot", "dashdotdot"};

constexpr double kRegionSide = 200 * kPixel;

/// Each is drawn wherever a sensor looks near its line. This is kilometres of dashed line.
constexpr double kMostDashes = 100'000;

/// The paint by its id, which a region may be bound to.
using PaintIds = std::map<std::string_view, std::size_t>;

std::vector<Point> read_points(const WorldXml& xml, pugi::xml_node node, Paint::Shape shape) {
  if (shape == Paint::Shape::curve) {
    return {xml.point(node, "begin"), xml.point(node, "cp1"), xml.point(node, "cp2"),
            xml.point(node, "end")};
  }
  if (shape != Paint::Shape::freehand) return {xml.point(node, "begin"), xml.point(node, "end")};
  std::vector<Point> points;
  for (const pugi::xml_node stroke : node.children("stylusLine")) {
    points.insert(points.end(), {xml.point(stroke, "begin"), xml.point(stroke, "end")});
  }
  return points;
}

Paint read_paint(const WorldXml& xml, pugi::xml_node node, Paint::Shape shape) {
  Paint paint{.shape = shape, .points = read_points(xml, node, shape)};
  paint.id = node.attribute("id").value();
  paint.width = xml.width(node, "stroke-width", paint.width);
  paint.color = xml.color(node, "stroke", paint.color);
  if (const std::string_view style = trim(node.attribute("stroke-style").value()); !style.empty()) {
    const std::optional<Paint::Pen> pen = find_name<Paint::Pen>(kPens, style);
    if (!pen) xml.refuse(node, "stroke-style", "solid, none, dot, dash, dashdot or dashdotdot");
    paint.pen = *pen;
  }
  const std::string_view fill = trim(node.attribute("fill-style").value());
  if (!fill.empty() && fill != "none" && fill != "solid") {
    xml.refuse(node, "fill-style", "none or solid");
  }
  if (fill == "solid" && (shape == Paint::Shape::rectangle || shape == Paint::Shape::ellipse)) {
    paint.fill = xml.color(node, "fill", paint.color);
  }
  return paint;
}

/// Roughly.
double count_dashes(const Paint& paint) {
  if (paint.pen == Paint::Pen::solid || paint.pen == Paint::Pen::none) return 0;
  double length = 0;
  for (std::size_t i = 1; i < paint.points.size(); ++i) {
    length += std::sqrt(squared(paint.points[i] - paint.points[i - 1]));
  }
  return length / (3 * std::max(paint.width, kPixel));
}

void set_bounds(Region& region, const Bounds& box) {
  region.corner = box.low;
  region.size = box.size();
}

/// Returns false if what it is bound to is no rectangle or ellipse.
bool bind_region(const WorldXml& xml, pugi::xml_node node, const World& world, const PaintIds& ids,
                 Region& region) {
  const auto found = ids.find(node.attribute("boundItem").value());
  if (found == ids.end()) return false;
  const Paint& paint = world.paint[found->second];
  if (paint.shape != Paint::Shape::rectangle && paint.shape != Paint::Shape::ellipse) return false;
  if (paint.shape == Paint::Shape::ellipse) region.shape = Region::Shape::ellipse;
  set_bounds(region, Bounds::between(paint.points[0], paint.points[1]));
  region.band = xml.width(node, "stroke", 0);
  return true;
}

void read_region(const WorldXml& xml, pugi::xml_node node, const PaintIds& ids, World& world) {
  Region region{.id = node.attribute("id").value(), .text = node.attribute("text").value()};
  region.color = xml.color(node, "color", region.color);
  region.visible = node.attribute("visible").as_bool(true);
  const std::string type = lower_case(trim(node.attribute("type").as_string("ellipse")));
  if (type == "bound") {
    if (!bind_region(xml, node, world, ids, region)) {
      return world.unmodelled.push_back("the region " + in_quotes(region.id) +
                                        ", which is bound to no rectangle or ellipse");
    }
  } else if (type == "rectangle" || type == "ellipse") {
    if (type == "ellipse") region.shape = Region::Shape::ellipse;
    const Point corner{xml.length(node, "x", 0), xml.length(node, "y", 0)};
    const Point size{xml.length(node, "width", kRegionSide),
                     xml.length(node, "height", kRegionSide)};
    set_bounds(region, Bounds::between(corner, corner + size));
  } else {
    xml.refuse(node, "type", "rectangle, ellipse or bound");
  }
  world.regions.push_back(std::move(region));
}

}  // namespace

void read_floor(const WorldXml& xml, World& world) {
  world.backdrop_color = xml.color(xml.settings(), "backgroundColor", kWhite);
  PaintIds ids;
  double dashes = 0;
  std::map<std::string_view, int> unknown;
  for (const pugi::xml_node node : xml.items("colorFields")) {
    if (const auto shape = find_name<Paint::Shape>(kShapes, node.name())) {
      ids.emplace(node.attribute("id").value(), world.paint.size());
      world.paint.push_back(read_paint(xml, node, *shape));
      dashes += count_dashes(world.paint.back());
      if (dashes > kMostDashes) xml.refuse(node, "is beyond the limit of 100,000 dashes in all");
    } else {
      ++unknown[node.name()];
    }
  }
  for (const auto& [name, count] : unknown) {
    world.unmodelled.push_back(std::to_string(count) + " of the paint <" + std::string(name) + '>');
  }
  for (const pugi::xml_node node : xml.items("regions")) read_region(xml, node, ids, world);
}

}  // namespace sinew::hal::sim
