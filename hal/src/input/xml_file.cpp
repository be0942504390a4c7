#include "input/xml_file.hpp"

#include "input/text.hpp"

namespace sinew::hal {

XmlFile::XmlFile(std::string_view text, std::string_view name) : text_(text), name_(name) {
  const pugi::xml_parse_result parsed = document_.load_buffer(text.data(), text.size());
  offsets_are_bytes_ = parsed.encoding == pugi::encoding_utf8;
  if (!parsed) throw InputError(place(parsed.offset) + ": bad XML: " + parsed.description());
}

void XmlFile::refuse(pugi::xml_node node, const std::string& cause) const {
  throw InputError(place(node) + ": <" + node.name() + "> " + cause);
}

void XmlFile::refuse(pugi::xml_node node, const char* attribute, std::string_view expected) const {
  const pugi::xml_attribute found = node.attribute(attribute);
  const std::string fault = found ? std::string("has ") + attribute + '=' + in_quotes(found.value())
                                  : std::string("lacks ") + attribute;
  refuse(node, fault + ", which must be " + std::string(expected));
}

std::string XmlFile::place(std::ptrdiff_t offset) const {
  if (offset < 0 || !offsets_are_bytes_) return name_;
  const std::string_view before = text_.substr(0, static_cast<std::size_t>(offset));
  return name_ + ':' + std::to_string(std::ranges::count(before, '\n') + 1);
}

}  // namespace sinew::hal
