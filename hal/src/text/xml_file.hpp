// An XML file whose faults are reported with their lines.
#pragma once

#include <pugixml.hpp>
#include <sinew/hal/text_file.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::hal {

/// The children of `parent` that are elements, and not text or comments.
[[nodiscard]] std::vector<pugi::xml_node> elements_in(pugi::xml_node parent);

/// A parsed file. Every error is an InputError that reads "FILE:LINE: cause".
class XmlFile {
 public:
  /// Refuses what is not XML, and bad bytes outside comments. `encoding` is for a file that has
  /// neither a byte order mark nor an encoding in its declaration.
  XmlFile(std::string_view bytes, std::string_view name, const Encoding& encoding = {});

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Counts on from the last call, so asking for many nodes in their order takes linear time.
  [[nodiscard]] int line(pugi::xml_node node) const { return line(node.offset_debug()); }
  /// "FILE:LINE".
  [[nodiscard]] std::string place(pugi::xml_node node) const { return place(node.offset_debug()); }

  /// Throws "FILE:LINE: <element> cause".
  [[noreturn]] void refuse(pugi::xml_node node, const std::string& cause) const;
  /// Says that an attribute is absent or wrong, and that it must be `expected`.
  [[noreturn]] void refuse(pugi::xml_node node, const char* attribute,
                           std::string_view expected) const;

 private:
  [[nodiscard]] int line(std::ptrdiff_t offset) const;
  [[nodiscard]] std::string place(std::ptrdiff_t offset) const;

  DecodedText decoded_;
  std::string name_;
  pugi::xml_document document_;
  mutable std::ptrdiff_t counted_bytes_ = 0;
  mutable std::ptrdiff_t counted_lines_ = 0;
};

}  // namespace sinew::hal
