// Tells which of the two dialects a file is in. TRIK's engine knows ECMAScript 3, with getters,
// setters and `const`. A file that it could run keeps that engine's leniency, and any other file is
// standard JavaScript.
#pragma once

#include "js/source/editor.hpp"

namespace sinew::js {

/// Whether the file uses syntax that TRIK's engine lacks. `code` is what code_of() gives for it.
[[nodiscard]] bool uses_newer_syntax(std::string_view code);

/// The edits that turn each "use strict" directive into a statement without effect.
[[nodiscard]] std::vector<Edit> without_strict_mode(const Scanned& program);

/// Whether the file opens with that directive.
[[nodiscard]] bool opens_with_use_strict(const Scanned& program);

}  // namespace sinew::js
