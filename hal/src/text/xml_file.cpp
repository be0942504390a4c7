// Finds an XML file's encoding, parses it with pugixml, and turns offsets into line numbers.
#include "text/xml_file.hpp"

#include <sinew/hal/text.hpp>

namespace sinew::hal {
namespace {

/// What an XML declaration at the very start names, if anything.
std::optional<Encoding> declared_encoding(std::string_view bytes, std::string_view file) {
  const std::size_t end = bytes.find("?>");
  if (!trim(bytes).starts_with("<?xml") || end == std::string_view::npos) return std::nullopt;
  pugi::xml_document head;
  head.load_buffer(bytes.data(), end + 2, pugi::parse_declaration | pugi::parse_fragment,
                   pugi::encoding_utf8);
  const std::string name = head.first_child().attribute("encoding").value();
  // A declaration that can be read a byte at a time is not in UTF-16, whatever it says.
  if (name.empty() || lower_case(name).starts_with("utf-16")) return std::nullopt;
  try {
    return Encoding(name);
  } catch (const std::invalid_argument& error) {
    throw InputError(std::string(file) + ":1: " + error.what());
  }
}

/// The place of the first bad byte that is in no comment.
std::size_t find_bad_byte(std::string_view text) {
  std::size_t bad = text.find(kBadByte);
  for (std::size_t open = text.find("<!--"); open < bad; open = text.find("<!--", open)) {
    if (bad == std::string_view::npos) break;
    open = text.find("-->", open);
    if (open != std::string_view::npos && open > bad) bad = text.find(kBadByte, open);
  }
  return bad;
}

}  // namespace

std::vector<pugi::xml_node> elements_in(pugi::xml_node parent) {
  std::vector<pugi::xml_node> elements;
  for (const pugi::xml_node child : parent) {
    if (child.type() == pugi::node_element) elements.push_back(child);
  }
  return elements;
}

XmlFile::XmlFile(std::string_view bytes, std::string_view name, const Encoding& encoding)
    : name_(name) {
  const std::optional<Encoding> declared = declared_encoding(bytes, name);
  decoded_ = decode_text(bytes, declared.value_or(encoding));
  const std::string& text = decoded_.text;
  if (const std::size_t bad = find_bad_byte(text); bad != std::string::npos) {
    if (!declared) decoded_.refuse(name, bad);
    throw InputError(place(static_cast<std::ptrdiff_t>(bad)) + ": this is not " + declared->name() +
                     " text, as its XML declaration says; correct that, which --encoding does not "
                     "override");
  }
  const pugi::xml_parse_result parsed =
      document_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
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

int XmlFile::line(std::ptrdiff_t offset) const {
  const std::string& text = decoded_.text;
  offset = std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text));
  if (offset < counted_bytes_) counted_bytes_ = counted_lines_ = 0;
  counted_lines_ += std::count(text.begin() + counted_bytes_, text.begin() + offset, '\n');
  counted_bytes_ = offset;
  return static_cast<int>(counted_lines_ + 1);
}

std::string XmlFile::place(std::ptrdiff_t offset) const {
  return offset < 0 ? name_ : name_ + ':' + std::to_string(line(offset));
}

}  // namespace sinew::hal
