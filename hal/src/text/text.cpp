// The functions of text.hpp that are not inline. Boost.Nowide decodes the UTF-8.
#include <boost/nowide/utf/utf.hpp>
#include <iterator>
#include <sinew/hal/text.hpp>

namespace sinew::hal {

namespace utf = boost::nowide::utf;

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

// A character has at most three continuation bytes, so the cut moves back no further than that,
// even in text that is not valid.
std::string_view utf8_prefix(std::string_view text, std::size_t limit) noexcept {
  if (text.size() <= limit) return text;
  std::size_t end = limit;
  while (end > 0 && end + 3 > limit && utf::utf_traits<char>::is_trail(text[end])) --end;
  return text.substr(0, end);
}

std::string shortened(std::string_view text, std::size_t limit) {
  return std::string(utf8_prefix(text, limit)) + (text.size() > limit ? "…" : "");
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = valid_utf8(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  for (const auto* at = text.begin(); at != text.end();) {
    const utf::code_point code = utf::utf_traits<char>::decode(at, text.end());
    // Cairo also refuses Unicode's noncharacters, and stops at a zero.
    const bool bad = code == utf::illegal || code == utf::incomplete || code == 0 ||
                     (code & 0xFFFE) == 0xFFFE || (code >= 0xFDD0 && code <= 0xFDEF);
    utf::utf_traits<char>::encode(bad ? 0xFFFD : code, std::back_inserter(valid));
  }
  return valid;
}

}  // namespace sinew::hal
