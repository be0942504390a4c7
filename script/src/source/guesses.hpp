// Places in a program that look as if they need a mark of marks.hpp. `code` is what code_of() gives
// for it. These know no grammar: compile_edited() drops the wrong guesses.
#pragma once

#include "source/editor.hpp"

namespace sinew::js {

[[nodiscard]] std::vector<Edit> main_calls(const std::string& code);
[[nodiscard]] std::vector<Edit> main_entries(const std::string& code);
[[nodiscard]] std::vector<Edit> throws(const std::string& code);
/// The place of a `main` that is assigned the result of a call, or a member.
[[nodiscard]] std::optional<std::size_t> computed_main(const std::string& code);
/// Turn each `let` or `const` declaration into a `var`, padded to the same length.
[[nodiscard]] std::vector<Edit> as_var(std::string_view keyword, const std::string& code);
/// Those of them that are in no function, block or loop.
[[nodiscard]] std::vector<Edit> outermost_as_var(std::string_view keyword, const std::string& code);

/// Take the force out of "use strict", where that is a whole string.
[[nodiscard]] std::vector<Edit> strict_directives(const Scanned& program);

}  // namespace sinew::js
