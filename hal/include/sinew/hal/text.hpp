// Small steps in reading text that people have typed.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace sinew::hal {

inline constexpr std::string_view kBlanks = " \t\r\n";

inline std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Takes the first word, and the blanks around it, off `text`.
inline std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trim(text.substr(word.size()));
  return word;
}

/// Only ASCII letters change, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

/// Nothing unless all of `text`, blanks aside, is one number from `low` to `high`.
template <class Number>
std::optional<Number> to_number(std::string_view text, Number low, Number high) {
  text = trim(text);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(value >= low && value <= high))
    return std::nullopt;
  return value;
}

/// At most about a line of `text`, in quotes, for an error message.
std::string in_quotes(std::string_view text);

/// With U+FFFD for whatever is no character.
std::string valid_utf8(std::string_view text);

}  // namespace sinew::hal
