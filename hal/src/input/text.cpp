#include "input/text.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <iterator>

namespace sinew::hal {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = valid_utf8(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

std::string valid_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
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
