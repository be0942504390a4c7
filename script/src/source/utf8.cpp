#include "source/utf8.hpp"

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>

namespace sinew::js {

// The converter would take the quote or line end after a bad byte for part of it, so it is given
// only what lies between ASCII characters.
std::string valid_utf8(std::string_view bytes) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  std::string text;
  const char* const last = bytes.data() + bytes.size();
  for (const char* next = bytes.data(); next != last;) {
    const char* const wide = std::find_if_not(next, last, is_ascii);
    text.append(next, wide);
    next = std::find_if(wide, last, is_ascii);
    text += boost::nowide::utf::convert_string<char>(wide, next);
  }
  return text;
}

// A character has at most three bytes after its first.
std::string_view first_part(std::string_view text, std::size_t limit) noexcept {
  if (text.size() <= limit) return text;
  std::size_t end = limit;
  while (end > 0 && end + 3 > limit && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80)
    --end;
  return text.substr(0, end);
}

std::string shortened(std::string_view text, std::size_t limit) {
  return std::string(first_part(text, limit)) + (text.size() > limit ? "…" : "");
}

}  // namespace sinew::js
