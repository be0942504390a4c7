// A world's grading rules, which Studio calls its constraints, as a tree of elements whose
// templates have been expanded. The compiler gives the elements their meaning.
#pragma once

#include <map>
#include <memory>
#include <sinew/hal/world.hpp>

#include "text/xml_file.hpp"

namespace sinew::hal {
namespace sim {

struct RuleElement {
  /// As it was written, and in lower case, since Studio ignores the case of these names.
  std::string name;
  std::string tag;
  /// In the world's file. What a template has made has the line of its call.
  int line = 0;
  std::map<std::string, std::string, std::less<>> attributes{};
  std::vector<RuleElement> children{};
};

/// The texts of files that define templates, by the names to use in errors.
using TemplateFiles = std::map<std::string, std::string_view>;

/// Null if the world has no rules. Throws InputError for a template that cannot be expanded.
std::shared_ptr<const Rules> read_rules(const XmlFile& world, const TemplateFiles& templates);

}  // namespace sim

struct Rules {
  std::string file;
  /// The element <constraints>.
  sim::RuleElement root;

  /// Throws InputError: "FILE:LINE: <element> cause".
  [[noreturn]] void refuse(const sim::RuleElement& element, const std::string& cause) const;
};

}  // namespace sinew::hal
