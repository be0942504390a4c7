// Changing a program's text, without making it invalid.
#pragma once

#include "js/engine/engine.hpp"

namespace sinew::js {

/// Puts `text`, which has no line end, in place of `length` bytes.
struct Edit {
  std::size_t place;
  std::size_t length;
  std::string text;
};

/// None of the edits may overlap another, or lie inside a token. Each is put between two comments,
/// of which the first holds what it has replaced.
[[nodiscard]] std::string edited(std::string_view text, std::vector<Edit> edits);
/// Undoes that, for any part of an edited text that holds whole edits.
[[nodiscard]] std::string unedited(std::string_view text);

/// Bounds the work that one file can cause by being compiled in many versions. It is a few seconds
/// of parsing, and hundreds of times the largest programs that people write.
inline constexpr std::size_t kMostBytesToParse = std::size_t{64} << 20;

/// A program's text, and what code_of() gives for it.
struct Scanned {
  /// The engine decides the slashes that are in doubt.
  [[nodiscard]] static Scanned of(Engine& engine, std::string text);

  std::string text;
  std::string code;
};

/// Compiles `text` with the `needed` edits and those of `edits` that leave it valid. `edits` is
/// left with all that were made. Throws Thrown for a syntax error of the text's own.
[[nodiscard]] Value compile_edited(Engine& engine, const std::string& text,
                                   const std::vector<Edit>& needed, std::vector<Edit>& edits,
                                   const std::string& file);

}  // namespace sinew::js
