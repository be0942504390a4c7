// Damaged input, for the tests of parsers.
#pragma once

#include <random>
#include <string>

namespace sinew::test {

/// `text` with a few bytes changed, dropped or repeated.
inline std::string mutated(std::string text, std::mt19937& random) {
  for (auto count = random() % 4 + 1; count > 0 && !text.empty(); --count) {
    const std::size_t at = random() % text.size();
    switch (random() % 4) {
      case 0:
        text[at] = static_cast<char>(random());
        break;
      case 1:
        text[at] = text[random() % text.size()];
        break;
      case 2:
        text.erase(at, random() % 8);
        break;
      default:
        text.insert(at, text.substr(random() % text.size(), random() % 12));
    }
  }
  return text;
}

}  // namespace sinew::test
