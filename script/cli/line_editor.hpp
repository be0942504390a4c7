// Reads lines from standard input. On a terminal it adds a prompt, editing, and a saved history.
#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <sinew/buffered_reader.hpp>
#include <string>

namespace sinew::cli {

/// Use it from one OS thread, outside any task.
class LineEditor {
 public:
  explicit LineEditor(std::size_t longest_line);

  [[nodiscard]] bool interactive() const noexcept { return editor_ != nullptr; }

  /// Returns the next line without its line end, or nothing at the end of the input. Throws
  /// Cancelled as a wait does.
  std::optional<std::string> read(const char* prompt);

 private:
  static LineEditor& of(EditLine* editor) noexcept;
  static int read_character(EditLine* editor, wchar_t* character) noexcept;

  Descriptor input_;
  BufferedReader reader_;
  const char* prompt_ = "";
  std::optional<std::string> history_file_;
  std::unique_ptr<History, decltype(&history_end)> history_{nullptr, history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
};

}  // namespace sinew::cli
