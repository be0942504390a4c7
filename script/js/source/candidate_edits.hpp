// Finds *candidate edits*: the places in a program that look as if they need the instrumentation of
// instrumentation.hpp. `code` is what code_of() gives for the program. These functions know no
// grammar, so a candidate may be wrong; compile_edited() drops those that do not compile.
#pragma once

#include "js/source/editor.hpp"

namespace sinew::js {

/// Edits that instrument the bodies of `main`. Its calls are instrumented too, but only if it may
/// be assigned a function whose body cannot be found.
[[nodiscard]] std::vector<Edit> main_edits(const std::string& code);
/// Edits that instrument each `throw`, except that of a new standard Error, which records its own
/// line.
[[nodiscard]] std::vector<Edit> throw_edits(const std::string& code);
/// The place of a `main` that is assigned the result of a call, or a member.
[[nodiscard]] std::optional<std::size_t> computed_main(const std::string& code);
/// Whether `main` occurs anywhere other than where it is declared or assigned.
[[nodiscard]] bool uses_main(const std::string& code);

/// Edits that turn each declaration with `keyword`, which is `let` or `const`, into a `var`.
[[nodiscard]] std::vector<Edit> as_var(std::string_view keyword, const std::string& code);
/// Like as_var(), but only for the declarations that are in no function, block or loop.
[[nodiscard]] std::vector<Edit> outermost_as_var(std::string_view keyword, const std::string& code);

}  // namespace sinew::js
