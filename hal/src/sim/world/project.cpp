// Finds a project's parts. Each is a key in the member metaInfo.xml, unless a member of its own
// overrides that.
#include <sinew/hal/project.hpp>
#include <sinew/hal/text.hpp>

#include "sim/world/project_archive.hpp"
#include "sim/world/world_xml.hpp"
#include "text/base64.hpp"

namespace sinew::hal {
namespace {

constexpr std::string_view kIndex = "metaInfo.xml";
constexpr std::string_view kBlocks = "tree/logical/RobotsMetamodel/RobotsDiagram/";
/// Studio 3.0 kept the world in this block.
constexpr std::string_view kDiagramBlock = "RobotsDiagramNode/{";

/// A tag or an attribute takes ten times its bytes once it is parsed, so a pupil's project could
/// otherwise take a gigabyte. An index has a dozen keys, and the quotes of a program's text.
constexpr std::ptrdiff_t kMostMarkup = 1'000'000;

XmlFile parse_index(const std::string& bytes, const std::string& name) {
  const auto is_markup = [](char byte) { return byte == '<' || byte == '"' || byte == '\''; };
  if (std::ranges::count_if(bytes, is_markup) > kMostMarkup) {
    throw InputError(name + ": it has more than the limit of a million tags and quotes");
  }
  return {bytes, name};
}

/// The key that a member overrides, or nothing.
std::string key_of(std::string_view member) {
  if (!member.ends_with(".xml")) return {};
  member.remove_suffix(4);
  if (take_prefix(member, "templates/")) return "templates." + std::string(member);
  return member == "worldModel" || member == "blobs" ? std::string(member) : "";
}

/// The kit that a kind of block belongs to, or nothing if it is TRIK's or common to all.
std::string_view other_kit_of(std::string_view block) {
  if (block.starts_with("Ev3")) return "ev3Kit";
  if (block.starts_with("Nxt")) return "nxtKit";
  return block.starts_with("Pioneer") || block.starts_with("Geo") ? "pioneerKit" : "";
}

}  // namespace

bool is_project_name(std::string_view path) { return lower_case(path).ends_with(".qrs"); }

Project::Project(std::string_view bytes, std::string file) : file_(std::move(file)) {
  std::string_view kit;
  auto members = sim::unpack_project(bytes, file_, kLimitInMib, [&](std::string_view name) {
    if (!take_prefix(name, kBlocks)) return name == kIndex || !key_of(name).empty();
    if (kit.empty()) kit = other_kit_of(name);
    return name.starts_with(kDiagramBlock);
  });
  if (const auto index = members.find(std::string(kIndex)); index != members.end()) {
    const XmlFile xml = parse_index(index->second, name_of(index->first));
    for (const pugi::xml_node info : xml.root().children("info")) {
      parts_[info.attribute("key").value()] = info.attribute("value").value();
    }
  }
  for (auto& [name, content] : members) {
    if (const std::string key = key_of(name); !key.empty()) {
      parts_[key] = std::move(content);
    } else if (name != kIndex && !has_world()) {
      const XmlFile block = parse_index(content, name_of("diagram"));
      const pugi::xml_node properties = block.root().child("properties");
      parts_["worldModel"] =
          properties.find_child_by_attribute("key", "worldModel").attribute("value").value();
    }
  }
  if (!part("lastKitId").empty()) kit = part("lastKitId");
  if (!kit.empty() && kit != "trikV62Kit" && kit != "trikKit") {
    throw InputError(file_ + ": this project is for the kit " + in_quotes(kit) +
                     ", and only TRIK's is simulated; choose TRIK in Studio's settings, and save " +
                     "it again");
  }
}

Project Project::load(const std::string& path) {
  return {read_input_file(path, kLimitInMib), path};
}

bool Project::has_world() const { return !trim(part("worldModel")).empty(); }

World Project::world() const {
  if (!has_world()) {
    throw InputError(file_ + ": this project has no world; draw one in Studio's 2D model, and " +
                     "save it again");
  }
  std::optional<XmlFile> blobs;
  if (!trim(part("blobs")).empty()) blobs.emplace(part("blobs"), name_of("blobs"));
  sim::ProjectExtras extras{.blobs = blobs ? &*blobs : nullptr,
                            .starts_at_marker = part("twoDModelRobotPositionReadOnly") == "true"};
  for (const auto& [key, text] : parts_) {
    if (key.starts_with("templates.") && !trim(text).empty()) extras.templates[name_of(key)] = text;
  }
  World world = sim::read_world({part("worldModel"), name_of("worldModel"), {}}, extras);
  world.photos = photos();
  return world;
}

const std::string& Project::program() const {
  const std::string& code = part("activeCode");
  const std::string& language = part("activeCodeLanguageExtension");
  if (trim(code).empty()) {
    throw InputError(file_ + ": this project has only a diagram; in Studio, generate JavaScript " +
                     "from it, and save that as a .js file");
  }
  if (!language.empty() && language != "js") {
    throw InputError(file_ + ": this project's program is in " +
                     (language == "py" ? "Python" : in_quotes(language)) +
                     ", and Sinew runs JavaScript; write or generate it in JavaScript");
  }
  return code;
}

std::vector<PhotoFile> Project::photos() const {
  const std::string key = "cameraImitationImages";
  std::vector<PhotoFile> photos;
  if (trim(part(key)).empty()) return photos;
  const XmlFile xml(part(key), name_of(key));
  for (const pugi::xml_node image : xml.root().children("image")) {
    const std::string name = name_of(image.attribute("name").value());
    photos.push_back({name, from_base64(image.text().get(), name)});
  }
  return photos;
}

const std::string& Project::part(const std::string& key) const {
  static const std::string none;
  const auto found = parts_.find(key);
  return found != parts_.end() ? found->second : none;
}

std::string Project::name_of(const std::string& key) const { return file_ + '(' + key + ')'; }

}  // namespace sinew::hal
