// Looks up a device's attributes in the model, its type, its port and its class, in that order.
#include "trik/configuration.hpp"

#include <unistd.h>

#include <algorithm>
#include <sinew/hal/device.hpp>
#include <sinew/hal/text.hpp>
#include <sinew/hal/trik.hpp>

#include "trik/conversions.hpp"
#include "trik/parsers.hpp"

namespace sinew::hal::trik {
namespace {

/// The stock files are under 12 KiB.
constexpr std::size_t kLimitInMib = 1;
/// The board has some 30 ports. The limit keeps the searches for them quick.
constexpr std::size_t kMostPorts = 128;
constexpr const char* kSystemFile = "/system-config.xml";
constexpr const char* kModelFile = "/model-config.xml";

std::string_view value_of(pugi::xml_node node, const char* attribute) {
  return trim(node.attribute(attribute).value());
}

/// The root's child of that name, or null. Throws if there are two.
pugi::xml_node only_child(const XmlFile& file, const char* name) {
  const pugi::xml_node first = file.root().child(name);
  if (const pugi::xml_node second = first.next_sibling(name)) {
    file.refuse(second, "appears a second time; the first is at " + file.place(first));
  }
  return first;
}

XmlFile load_file(const std::string& path, const Encoding& encoding) {
  return {read_input_file(path, kLimitInMib), path, encoding};
}

void require_config(const XmlFile& file) {
  if (std::string_view(file.root().name()) == "config") return;
  file.refuse(file.root(), "is not <config>, so this is not a TRIK configuration");
}

/// The element of each device in the model. Its parent is the element of its port.
std::vector<pugi::xml_node> plugged_in(const XmlFile& model) {
  std::vector<pugi::xml_node> plugged;
  for (const pugi::xml_node port : elements_in(model.root())) {
    const std::vector<pugi::xml_node> devices = elements_in(port);
    if (devices.empty()) continue;
    if (devices.size() > 1) model.refuse(devices[1], "is a second device on one port");
    if (plugged.size() == kMostPorts) {
      model.refuse(port, "is past the limit of " + std::to_string(kMostPorts) + " ports");
    }
    only_child(model, port.name());
    plugged.push_back(devices[0]);
  }
  return plugged;
}

}  // namespace

Settings::Settings(std::string port, std::string type, std::string device_class,
                   std::vector<Element> elements)
    : port_(std::move(port)),
      type_(std::move(type)),
      class_(std::move(device_class)),
      elements_(std::move(elements)) {
  std::erase_if(elements_, [](const Element& element) { return !element.node; });
}

std::string Settings::text(const char* name, const char* fallback) const {
  if (const Element* const element = find(name)) return std::string(value_of(element->node, name));
  if (fallback == nullptr) refuse(name, "given here or in the system's configuration");
  return fallback;
}

int Settings::integer(const char* name, int lowest, int highest,
                      std::optional<int> fallback) const {
  const std::optional<int> value = find(name) != nullptr ? parse_integer(text(name)) : fallback;
  if (value && *value >= lowest && *value <= highest) return *value;
  refuse(name, "a whole number from " + std::to_string(lowest) + " to " + std::to_string(highest));
}

double Settings::real(const char* name, int lowest, int highest, double fallback) const {
  if (find(name) == nullptr) return fallback;
  if (const auto value = parse_in_range<double>(text(name), lowest, highest)) return *value;
  refuse(name, "a number from " + std::to_string(lowest) + " to " + std::to_string(highest));
}

bool Settings::flag(const char* name) const {
  // TRIK's runtime takes "False" to mean true for a motor and "True" to mean false for a servo.
  const std::string value = text(name, "false");
  if (value != "true" && value != "false") refuse(name, "true or false");
  return value == "true";
}

std::vector<std::pair<int, int>> Settings::pairs(const char* name) const {
  auto pairs = parse_pairs(text(name));
  if (!pairs) refuse(name, "pairs of whole numbers, as in (0;0)(100;100)");
  return std::move(*pairs);
}

void Settings::refuse(const char* name, const std::string& expected) const {
  const Element* const found = find(name);
  const Element& element = found != nullptr ? *found : elements_.at(0);
  element.file->refuse(element.node, name, expected);
}

const Settings::Element* Settings::find(const char* name) const noexcept {
  const auto found = std::ranges::find_if(
      elements_, [name](const Element& element) { return !element.node.attribute(name).empty(); });
  return found != elements_.end() ? &*found : nullptr;
}

Servo::Range servo_range(const Settings& settings) {
  constexpr int kLargest = LinearScale::kLargest;
  constexpr Servo::Range kUsual;
  const int min = settings.integer("controlMin", -kLargest, kLargest - 1, kUsual.min);
  return {min, settings.integer("controlMax", min + 1, kLargest, kUsual.max)};
}

Configuration::Configuration(const std::string& folder, const Encoding& encoding)
    : system_(load_file(folder + kSystemFile, encoding)),
      model_(load_file(folder + kModelFile, encoding)) {
  require_config(system_);
  require_config(model_);
  classes_ = section("deviceClasses");
  ports_ = section("devicePorts");
  types_ = section("deviceTypes");
}

std::vector<std::string> Configuration::init_scripts() const {
  std::vector<std::string> scripts;
  for (const pugi::xml_node element : {section("initScript"), only_child(model_, "initScript")}) {
    std::string script;  // in pieces, where comments or CDATA sections stand in it
    for (const pugi::xml_node piece : element) script += piece.value();
    if (!trim(script).empty()) scripts.push_back(std::move(script));
  }
  return scripts;
}

std::vector<Settings> Configuration::ports() const {
  std::vector<Settings> plugged;
  for (const pugi::xml_node device : plugged_in(model_)) {
    try {
      plugged.push_back(resolve(device.parent().name(), device.name(), device));
    } catch (const std::invalid_argument& cause) {
      model_.refuse(device, cause.what());
    }
  }
  return plugged;
}

Settings Configuration::plug(const std::string& port, const std::string& type) const {
  try {
    return resolve(port, type, {});
  } catch (const std::invalid_argument& cause) {
    throw DeviceError("port " + port + ": " + in_quotes(type) + ' ' + cause.what());
  }
}

std::optional<Settings> Configuration::named(const char* name) const {
  if (!system_.root().child(name) && !classes_.child(name)) return {};
  return built_in(name);
}

std::optional<Settings> Configuration::built_in(const char* name) const {
  Settings settings = gather(name);
  if (settings.flag("disabled")) return {};
  if (settings.flag("optional") && !model_.root().child(name)) return {};
  return settings;
}

Settings Configuration::required(const char* name) const {
  static_cast<void>(section(name));
  return gather(name);
}

pugi::xml_node Configuration::section(const char* name) const {
  const pugi::xml_node node = only_child(system_, name);
  if (!node) system_.refuse(system_.root(), std::string("lacks <") + name + '>');
  return node;
}

Settings Configuration::gather(const char* name) const {
  return {name,
          name,
          name,
          {{&model_, only_child(model_, name)},
           {&system_, only_child(system_, name)},
           {&system_, classes_.child(name)}}};
}

Settings Configuration::resolve(const std::string& port, const std::string& type,
                                pugi::xml_node overrides) const {
  const pugi::xml_node type_node = types_.child(type.c_str());
  const std::string device_class(type_node ? value_of(type_node, "class") : type);
  const pugi::xml_node class_node = classes_.child(device_class.c_str());
  if (!class_node) {
    if (type_node) system_.refuse(type_node, "class", "one of the <deviceClasses>");
    throw std::invalid_argument("is not a device type or class of " + system_.name());
  }

  std::string others;
  for (const pugi::xml_node entry : ports_.children(device_class.c_str())) {
    if (value_of(entry, "port") == port) {
      return {
          port,
          type,
          device_class,
          {{&model_, overrides}, {&system_, type_node}, {&system_, entry}, {&system_, class_node}}};
    }
    others += (others.empty() ? "; its ports are " : ", ") + std::string(value_of(entry, "port"));
  }
  throw std::invalid_argument("cannot go on port " + port + others);
}

}  // namespace sinew::hal::trik

namespace sinew::hal {

std::map<std::string, std::string> load_trik_model(const std::string& folder,
                                                   const Encoding& encoding) {
  const XmlFile model = trik::load_file(folder + trik::kModelFile, encoding);
  trik::require_config(model);
  std::map<std::string, std::string> types;
  for (const pugi::xml_node device : trik::plugged_in(model)) {
    types.emplace(device.parent().name(), device.name());
  }
  return types;
}

std::map<std::string, Servo::Range> load_trik_servo_types(const std::string& folder,
                                                          const Encoding& encoding) {
  const std::string path = folder + trik::kSystemFile;
  if (access(path.c_str(), F_OK) != 0) return {};
  const XmlFile system = trik::load_file(path, encoding);
  trik::require_config(system);
  constexpr const char* kClass = "servoMotor";
  const pugi::xml_node defaults = system.root().child("deviceClasses").child(kClass);
  std::map<std::string, Servo::Range> types;
  for (const pugi::xml_node type : elements_in(system.root().child("deviceTypes"))) {
    if (trik::value_of(type, "class") != kClass) continue;
    types[type.name()] =
        trik::servo_range({"", type.name(), kClass, {{&system, type}, {&system, defaults}}});
  }
  return types;
}

}  // namespace sinew::hal
