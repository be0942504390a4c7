// Changing a program's code, and never its strings or comments.
#pragma once

#include <optional>

#include "engine/engine.hpp"

namespace sinew::js {

/// Puts `text`, which has no line end, in place of `length` bytes.
struct Edit {
  std::size_t place;
  std::size_t length;
  std::string text;
};

/// None of the edits may overlap another. `lead` goes before each.
[[nodiscard]] std::string edited(std::string_view text, std::vector<Edit> edits,
                                 std::string_view lead = {});

/// Only a parser can tell code from a comment, a string or a regular expression, so the engine's
/// own is asked about the edits.
class Editor {
 public:
  /// `text` must be a valid program, and outlive this.
  Editor(Engine& engine, std::string_view text) noexcept : engine_(engine), text_(text) {}

  /// Appends to `kept` those edits that fall in code and leave it valid.
  void sift(std::span<const Edit> edits, std::vector<Edit>& kept);
  /// Those of the edits that are in code, at the start of one of the file's outermost statements.
  [[nodiscard]] std::vector<Edit> at_top_level(std::vector<Edit> edits);

 private:
  /// A few seconds of parsing, and hundreds of times the largest programs that people write. Once
  /// it is spent, no more edits are kept.
  static constexpr std::size_t kMostBytesToParse = std::size_t{64} << 20;

  [[nodiscard]] bool parses(const std::string& text);

  Engine& engine_;
  std::string_view text_;
  std::size_t bytes_parsed_ = 0;
};

}  // namespace sinew::js
