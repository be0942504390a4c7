// Changing a program's text, without making it invalid.
#pragma once

#include "engine/engine.hpp"

namespace sinew::js {

/// Puts `text`, which has no line end, in place of `length` bytes.
struct Edit {
  std::size_t place;
  std::size_t length;
  std::string text;
};

/// None of the edits may overlap another.
[[nodiscard]] std::string edited(std::string_view text, std::vector<Edit> edits);

/// A program's text, and what code_of() gives for it.
struct Scanned {
  /// The engine decides the slashes that are in doubt.
  [[nodiscard]] static Scanned of(Engine& engine, std::string text);
  [[nodiscard]] Scanned with(const std::vector<Edit>& edits) const {
    return {edited(text, edits), edited(code, edits)};
  }

  std::string text;
  std::string code;
};

/// Compiles `text` with those of `edits` that leave it valid, and removes the others. Throws Thrown
/// for a syntax error of its own.
[[nodiscard]] Value compile_edited(Engine& engine, const std::string& text,
                                   std::vector<Edit>& edits, const std::string& file);

}  // namespace sinew::js
