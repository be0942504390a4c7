// Telling a program's code from its comments and literals.
#pragma once

#include <string>
#include <string_view>

namespace sinew::js {

/// Whether the byte can be part of a name, a keyword or a number.
[[nodiscard]] bool is_in_word(char byte) noexcept;

/// `text` with spaces in place of its comments, and of the insides of its strings, templates and
/// regular expressions. Everything else keeps its place, and so do line ends. It takes any bytes.
[[nodiscard]] std::string code_of(std::string_view text);

}  // namespace sinew::js
