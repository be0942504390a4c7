// Changing a program's code, and never its strings or comments.
#pragma once

#include <optional>
#include <sinew/js/javascript.hpp>

#include "engine/engine.hpp"

namespace sinew::js {

/// Puts `text`, which has no line end, in place of `length` bytes.
struct Edit {
  std::size_t place;
  std::size_t length;
  std::string text;
};

/// Only a parser can tell code from a comment, a string or a regular expression, so the engine's
/// own is asked about the edits.
class Editor {
 public:
  /// Throws Thrown for a syntax error.
  Editor(Engine& engine, const Source& source);

  /// Keeps those edits that fall in code and leave it valid. None may overlap another.
  void propose(std::span<const Edit> edits);
  /// Whether `place` is in code, between two of the file's outermost statements. Successive calls
  /// must move forwards.
  [[nodiscard]] bool is_at_top_level(std::size_t place);
  /// Gives code for Engine::run().
  [[nodiscard]] Value compile();

 private:
  /// A few seconds of parsing, and hundreds of times the largest programs that people write. Once
  /// it is spent, no more edits are kept.
  static constexpr std::size_t kMostBytesToParse = std::size_t{64} << 20;

  [[nodiscard]] std::string edited(std::vector<Edit> edits, std::string_view lead) const;
  [[nodiscard]] std::optional<Value> try_compile(const std::string& text);
  [[nodiscard]] bool parses(const std::string& text);

  Engine& engine_;
  const Source& source_;
  Value original_;
  std::vector<Edit> kept_;
  std::size_t last_at_top_level_ = 0;
  std::size_t bytes_parsed_ = 0;
};

}  // namespace sinew::js
