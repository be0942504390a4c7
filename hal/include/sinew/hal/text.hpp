// Trimming, splitting, number parsing and UTF-8 repair, for every file format and protocol that the
// robot runtime reads. Nothing here depends on the locale. Encodings are in text_file.hpp.
//
// A function named take_* removes what it returns from the front of its argument.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sinew::hal {

/// The characters that count as white space.
inline constexpr std::string_view kBlanks = " \t\r\n";

/// Whether `byte` is an ASCII control character, such as a line end, a tab or an escape.
inline bool is_control_character(char byte) noexcept {
  return static_cast<unsigned char>(byte) < ' ' || byte == '\x7F';
}

/// `text` without the `blanks` at its start.
inline std::string_view trim_start(std::string_view text, std::string_view blanks = kBlanks) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// `text` without the white space at either end.
inline std::string_view trim(std::string_view text) {
  return trim_start(text.substr(0, text.find_last_not_of(kBlanks) + 1));
}

/// Removes `prefix` if `text` starts with it, and returns whether it did.
inline bool take_prefix(std::string_view& text, std::string_view prefix) noexcept {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Returns the text before the first `separator`, or all of it if there is none. The separator is
/// removed too, so calling this until `text` is empty splits it into fields or lines.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

/// Returns the first word, and leaves the rest of `text` trimmed.
inline std::string_view take_word(std::string_view& text) {
  text = trim_start(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trim(text.substr(word.size()));
  return word;
}

/// Returns the number that `text` starts with, written as std::from_chars takes it: no leading
/// blank, plus sign or "0x". If there is none, or it does not fit, `text` stays as it was. For an
/// integer, `base` may be given; it is 10 by default.
template <class Number>
std::optional<Number> take_number(std::string_view& text, auto... base) noexcept {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

/// Like take_number(), but the number must be all of `text`.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... base) noexcept {
  const std::optional<Number> value = take_number<Number>(text, base...);
  return text.empty() ? value : std::nullopt;
}

/// Like parse_number(), but allows white space around the number, and refuses a number outside
/// `low` to `high`, which a NaN always is.
template <class Number>
std::optional<Number> parse_in_range(std::string_view text, Number low, Number high) {
  const std::optional<Number> value = parse_number<Number>(trim(text));
  return value >= low && value <= high ? value : std::nullopt;
}

/// The position of `name` in a table of names, or nothing. `Index` may be an enum whose values are
/// in the table's order.
template <class Index = std::size_t>
std::optional<Index> find_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Index>(found - names.begin());
}

/// `text` with its ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// The longest start of `text` that has at most `limit` bytes and does not split a UTF-8 character.
[[nodiscard]] std::string_view utf8_prefix(std::string_view text, std::size_t limit) noexcept;

/// utf8_prefix(), followed by an ellipsis if anything was cut off.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t limit);

/// `text` with U+FFFD in place of each invalid UTF-8 sequence, zero byte and Unicode noncharacter.
[[nodiscard]] std::string valid_utf8(std::string_view text);

/// For an error message: at most about a line of `text`, in quotes, as valid UTF-8 on one line.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace sinew::hal
