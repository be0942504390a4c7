// Places in a program that look as if they need a mark of instrumentation.hpp. `code` is what
// code_of() gives for it. These know no grammar: compile_edited() drops the wrong guesses.
#pragma once

#include "js/source/editor.hpp"

namespace sinew::js {

/// Mark the bodies of `main`. Its calls are marked too only if it has a value whose body is
/// unknown.
[[nodiscard]] std::vector<Edit> main_marks(const std::string& code);
/// Leave out a `throw` of one of the language's errors, which knows its own place.
[[nodiscard]] std::vector<Edit> throws(const std::string& code);
/// The place of a `main` that is assigned the result of a call, or a member.
[[nodiscard]] std::optional<std::size_t> computed_main(const std::string& code);
/// Turn each `let` or `const` declaration into a `var`.
[[nodiscard]] std::vector<Edit> as_var(std::string_view keyword, const std::string& code);
/// Those of them that are in no function, block or loop.
[[nodiscard]] std::vector<Edit> outermost_as_var(std::string_view keyword, const std::string& code);

}  // namespace sinew::js
