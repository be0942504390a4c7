// Reads TRIK's two configuration files. system-config.xml describes the controller: its device
// classes, the ports that each class can use, and named types, which are classes with some
// attributes set. model-config.xml says which type is plugged into each port. Anything invalid
// throws InputError, with its file and line.
#pragma once

#include <optional>
#include <sinew/hal/motor.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "text/xml_file.hpp"

namespace sinew::hal::trik {

/// The attributes of one device, gathered from the elements that can give them.
class Settings {
 public:
  struct Element {
    const XmlFile* file;
    pugi::xml_node node;
  };

  /// `elements` are in order of precedence: the first that has an attribute gives its value. Any
  /// may be null.
  Settings(std::string port, std::string type, std::string device_class,
           std::vector<Element> elements);

  [[nodiscard]] const std::string& port() const noexcept { return port_; }
  [[nodiscard]] const std::string& type() const noexcept { return type_; }
  [[nodiscard]] const std::string& device_class() const noexcept { return class_; }

  // Without a fallback, an attribute is required.

  [[nodiscard]] std::string text(const char* name, const char* fallback = nullptr) const;
  [[nodiscard]] int integer(const char* name, int lowest, int highest,
                            std::optional<int> fallback = {}) const;
  [[nodiscard]] double real(const char* name, int lowest, int highest, double fallback) const;
  /// False if it is absent.
  [[nodiscard]] bool flag(const char* name) const;
  [[nodiscard]] std::vector<std::pair<int, int>> pairs(const char* name) const;

  /// Makes a T from `arguments`, and blames the attribute if that throws std::invalid_argument.
  template <class T, class... Arguments>
  [[nodiscard]] T make(const char* name, const Arguments&... arguments) const {
    try {
      return T(arguments...);
    } catch (const std::invalid_argument& expected) {
      refuse(name, expected.what());
    }
  }

  /// Throws InputError, saying that the attribute must be `expected`.
  [[noreturn]] void refuse(const char* name, const std::string& expected) const;

 private:
  [[nodiscard]] const Element* find(const char* name) const noexcept;

  std::string port_;
  std::string type_;
  std::string class_;
  std::vector<Element> elements_;
};

/// The range of a servo. It is -90 to 90 if the settings give none, as in older firmware.
Servo::Range servo_range(const Settings& settings);

/// Both files, parsed. It must outlive the Settings that it returns.
class Configuration {
 public:
  explicit Configuration(const std::string& folder, const Encoding& encoding = {});

  [[nodiscard]] std::string version() const { return system_.root().attribute("version").value(); }
  /// The system's init script and then the model's, leaving out a blank one.
  [[nodiscard]] std::vector<std::string> init_scripts() const;
  /// The settings of each device that the model plugs into a port.
  [[nodiscard]] std::vector<Settings> ports() const;
  /// The settings that `type` would have on `port`. Throws DeviceError if it cannot go there.
  [[nodiscard]] Settings plug(const std::string& port, const std::string& type) const;
  /// A device or setting that has no port. Nothing if it is unknown, disabled, or optional and not
  /// named in the model.
  [[nodiscard]] std::optional<Settings> named(const char* name) const;
  /// Like named(), for a device that every board has, and that neither file need mention.
  [[nodiscard]] std::optional<Settings> built_in(const char* name) const;
  /// Like named(), but throws if system-config.xml lacks the element.
  [[nodiscard]] Settings required(const char* name) const;

 private:
  [[nodiscard]] pugi::xml_node section(const char* name) const;
  [[nodiscard]] Settings gather(const char* name) const;
  /// Collects the elements that describe `type` on `port`. Throws std::invalid_argument.
  [[nodiscard]] Settings resolve(const std::string& port, const std::string& type,
                                 pugi::xml_node overrides) const;

  XmlFile system_;
  XmlFile model_;
  pugi::xml_node classes_;
  pugi::xml_node ports_;
  pugi::xml_node types_;
};

}  // namespace sinew::hal::trik
