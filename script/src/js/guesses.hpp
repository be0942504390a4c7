// Places in a program's text that look as if they need a mark of marks.hpp. These do not tell code
// from strings and comments: an Editor drops the wrong guesses.
#pragma once

#include "js/editor.hpp"

namespace sinew::js {

[[nodiscard]] std::vector<Edit> main_calls(const std::string& text);
[[nodiscard]] std::vector<Edit> main_entries(const std::string& text);
[[nodiscard]] std::vector<Edit> throws(const std::string& text);
/// The place of a `main` that is assigned the result of a call, or a member.
[[nodiscard]] std::optional<std::size_t> computed_main(const std::string& text);
/// Turn each `let` or `const` into a `var`, padded to the same length.
[[nodiscard]] std::vector<Edit> as_var(std::string_view keyword, const std::string& text);
/// Take the force out of "use strict".
[[nodiscard]] std::vector<Edit> strict_directives(const std::string& text);

}  // namespace sinew::js
