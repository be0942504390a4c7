#include "source/utf8.hpp"

namespace sinew::js {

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
