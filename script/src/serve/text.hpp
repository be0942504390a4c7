// Small steps in reading a peer's words.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace sinew::serve {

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

/// At most `limit` bytes from the start of UTF-8, cut between characters.
inline std::string_view first_part(std::string_view text, std::size_t limit) noexcept {
  if (text.size() <= limit) return text;
  const auto is_inside = [text](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  std::size_t end = limit;
  while (end + 3 > limit && is_inside(end)) --end;
  return text.substr(0, end);
}

}  // namespace sinew::serve
