// The templates of Studio's rules: pieces of XML in which arguments are substituted as text.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace sinew::hal::sim {

struct Template {
  /// Its default value, if it has one.
  using Parameter = std::optional<std::string>;
  using Arguments = std::map<std::string, std::string, std::less<>>;

  /// The content with each `#{name}` replaced. Throws std::invalid_argument, with a phrase that
  /// follows the name of the calling element, if an argument is unknown or missing or the
  /// `budget` is used up. It pays for the bytes of the template and of each substitution.
  [[nodiscard]] std::string expand(Arguments arguments, std::size_t& budget) const;

  std::map<std::string, Parameter> parameters{};
  std::string content{};
};

/// Those that every field can use, by their names, which begin with "ts:".
std::map<std::string, Template> system_templates();

}  // namespace sinew::hal::sim
