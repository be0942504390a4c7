// system-config.xml and model-config.xml. Whatever makes no sense throws InputError, with its file
// and line.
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

  /// The first element that has an attribute wins. Any of them may be null.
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

  [[noreturn]] void refuse(const char* name, const std::string& expected) const;

 private:
  [[nodiscard]] const Element* find(const char* name) const noexcept;

  std::string port_;
  std::string type_;
  std::string class_;
  std::vector<Element> elements_;
};

/// From -90 to 90 where the settings give none, as those of older firmware do not.
Servo::Range servo_range(const Settings& settings);

/// Must outlive the Settings that it gives.
class Configuration {
 public:
  explicit Configuration(const std::string& folder, const Encoding& encoding = {});

  [[nodiscard]] std::string version() const { return system_.root().attribute("version").value(); }
  /// The system's and then the model's, where they are not blank.
  [[nodiscard]] std::vector<std::string> init_scripts() const;
  /// What the model plugs in.
  [[nodiscard]] std::vector<Settings> ports() const;
  /// What it would mean to plug `type` into `port`. Throws DeviceError if that cannot be done.
  [[nodiscard]] Settings plug(const std::string& port, const std::string& type) const;
  /// A device or setting that has no port. Nothing if it is unknown, disabled, or optional and not
  /// named in the model.
  [[nodiscard]] std::optional<Settings> named(const char* name) const;
  /// The same for what every board has, which neither file need mention.
  [[nodiscard]] std::optional<Settings> built_in(const char* name) const;
  /// Refuses a system that lacks it.
  [[nodiscard]] Settings required(const char* name) const;

 private:
  [[nodiscard]] pugi::xml_node section(const char* name) const;
  [[nodiscard]] Settings gather(const char* name) const;
  /// Throws std::invalid_argument.
  [[nodiscard]] Settings resolve(const std::string& port, const std::string& type,
                                 pugi::xml_node overrides) const;

  XmlFile system_;
  XmlFile model_;
  pugi::xml_node classes_;
  pugi::xml_node ports_;
  pugi::xml_node types_;
};

}  // namespace sinew::hal::trik
