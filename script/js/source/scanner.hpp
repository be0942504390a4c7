// Separates a program's code from its comments and literals, without parsing it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace sinew::js {

/// Whether the byte can be part of a name, a keyword or a number. A name may hold escapes.
[[nodiscard]] bool is_in_word(char byte) noexcept;

/// Says whether the slash at an offset is a division, and not the start of a regular expression.
/// Returns nothing if it cannot tell.
using SlashResolver = std::function<std::optional<bool>(std::size_t place)>;

/// The *code* of a program: `text` with plain spaces in place of its comments, its other kinds of
/// white space, the insides of its strings, templates and regular expressions, and the dot of `1.`.
/// Everything else keeps its offset, and so do line feeds. `text` may hold any bytes. `divides` is
/// asked about the rare slash that only the grammar can decide.
[[nodiscard]] std::string code_of(std::string_view text, const SlashResolver& divides = {});

/// `text` with spaces in place of its comments alone.
[[nodiscard]] std::string without_comments(std::string_view text);

}  // namespace sinew::js
