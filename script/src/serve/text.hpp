// Small steps in reading a peer's words.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "source/utf8.hpp"

namespace sinew::serve {

using js::first_part;

/// Takes `prefix` off `text`, if it is there.
inline bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Nothing unless all of `text` is one decimal number that fits.
template <class Number>
std::optional<Number> whole_number(std::string_view text) noexcept {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

inline bool is_control_character(char byte) noexcept {
  return static_cast<unsigned char>(byte) < ' ' || byte == '\x7F';
}

}  // namespace sinew::serve
