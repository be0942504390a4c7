// Lines from standard input: on a terminal, with a prompt, editing and a history that lasts.
#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <sinew/buffered_reader.hpp>
#include <string>

namespace sinew::cli {

/// For one plain thread.
class LineEditor {
 public:
  explicit LineEditor(std::size_t longest_line);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor() = default;

  [[nodiscard]] bool interactive() const noexcept { return editor_ != nullptr; }

  /// Without its end, and nothing after the last. Throws Cancelled as a wait does.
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
