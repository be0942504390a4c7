// Reads the *code* of a program, which is its text with comments and literals blanked out (see
// code_of()), a token at a time.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "js/source/scanner.hpp"

namespace sinew::js {

[[nodiscard]] inline bool is_word(std::string_view token) noexcept {
  return !token.empty() && is_in_word(token.front());
}

[[nodiscard]] inline bool is_one_of(std::string_view token,
                                    std::initializer_list<std::string_view> choices) noexcept {
  return std::ranges::find(choices, token) != choices.end();
}

/// Reads forwards, and skips white space. A token is a word, or any other single character. A
/// string's contents are blank, so a string is two tokens: its quotes.
class Cursor {
 public:
  static constexpr std::string_view kSpace = " \n";

  Cursor(std::string_view code, std::size_t place) noexcept : code_(code), place_(place) {}

  /// Just after what was last taken.
  [[nodiscard]] std::size_t place() const noexcept { return place_; }
  /// Where the next token begins.
  [[nodiscard]] std::size_t next() const {
    std::size_t at = place_;
    while (at < code_.size() && (code_[at] == ' ' || code_[at] == '\n')) ++at;
    return at;
  }
  [[nodiscard]] bool at_end() const { return next() == code_.size(); }
  /// Whether the next token is on a later line.
  [[nodiscard]] bool at_line_end() const {
    return code_.substr(place_, next() - place_).find('\n') != std::string_view::npos;
  }
  [[nodiscard]] std::string_view peek() const { return Cursor(*this).take_token(); }

  bool take(std::string_view characters) {
    const std::size_t begin = next();
    if (!code_.substr(begin).starts_with(characters)) return false;
    place_ = begin + characters.size();
    return true;
  }

  /// Empty if no word is next.
  std::string_view take_word() {
    const std::size_t begin = place_ = next();
    while (place_ < code_.size() && is_in_word(code_[place_])) ++place_;
    return code_.substr(begin, place_ - begin);
  }

  /// Empty at the end.
  std::string_view take_token() {
    const std::string_view word = take_word();
    return word.empty() && place_ < code_.size() ? code_.substr(place_++, 1) : word;
  }

  void take_parameters() {
    if (!take("(")) return;
    for (int depth = 1; depth > 0 && depth <= kMaxDepth && place_ < code_.size(); ++place_) {
      if (code_[place_] == '(') ++depth;
      if (code_[place_] == ')') --depth;
    }
  }

  /// Takes a statement that is only a string, such as "use strict".
  bool take_directive() {
    Cursor rest = *this;
    if (!is_one_of(rest.take_token(), {"'", "\""})) return false;
    rest.take_token();
    const std::string_view after = rest.peek();
    const bool begins_statement = is_word(after) || is_one_of(after, {"'", "\""});
    if (!rest.take(";") && after != "}" && !(rest.at_line_end() && begins_statement)) return false;
    *this = rest;
    return true;
  }

 private:
  /// Deeper nesting than any parameter list has. The limit keeps a text that never closes its
  /// parentheses from being read again to its end at every call.
  static constexpr int kMaxDepth = 32;

  std::string_view code_;
  std::size_t place_;
};

}  // namespace sinew::js
