// Edits a program's text in a way that can be undone, and that never makes a valid program invalid.
// A *place* is a byte offset in the original text.
#pragma once

#include "js/engine/engine.hpp"

namespace sinew::js {

/// Puts `text`, which has no line end, in place of `length` bytes.
struct Edit {
  std::size_t place;
  std::size_t length;
  std::string text;
};

/// Applies the edits, none of which may overlap another or lie inside a token. Each is put between
/// two comments, the first of which holds the text that it has replaced.
[[nodiscard]] std::string edited(std::string_view text, std::vector<Edit> edits);
/// Undoes edited(), for any part of an edited text that holds whole edits.
[[nodiscard]] std::string unedited(std::string_view text);

/// Bounds the work that one file can cause by being compiled in many versions. It is a few seconds
/// of parsing, and hundreds of times the largest programs that people write.
inline constexpr std::size_t kMaxBytesToParse = std::size_t{64} << 20;

/// A program's text, and what code_of() gives for it.
struct Scanned {
  /// The engine decides the ambiguous slashes.
  [[nodiscard]] static Scanned of(Engine& engine, std::string text);

  std::string text;
  std::string code;
};

/// Compiles `text` with all the `needed` edits, and with those of the candidates in `edits` that
/// leave it valid. Afterwards `edits` holds all the edits that were made. Throws Thrown if the text
/// has a syntax error of its own.
[[nodiscard]] Value compile_edited(Engine& engine, const std::string& text,
                                   const std::vector<Edit>& needed, std::vector<Edit>& edits,
                                   const std::string& file);

}  // namespace sinew::js
