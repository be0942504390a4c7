// Running JavaScript as a script::Program. docs/scripts.md gives what programs see.
#pragma once

#include <cstdint>
#include <sinew/hal/input_file.hpp>
#include <sinew/script/thread.hpp>

namespace sinew::js {

/// A program's text, as valid UTF-8 with LF line ends.
class Source {
 public:
  /// Takes UTF-8 with any line ends, and with or without a byte order mark. Bad bytes become
  /// U+FFFD. Throws hal::InputError for what is no such text. `file` is the name to use in errors.
  Source(std::string file, std::string_view bytes);

  /// Reads a file of up to 8 MiB. Throws hal::InputError.
  [[nodiscard]] static Source load(const std::string& path);

  [[nodiscard]] const std::string& file() const noexcept { return file_; }
  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  /// Counted from 1. Empty if there is no such line.
  [[nodiscard]] std::string_view line(int number) const noexcept;
  /// The first line that had bad bytes, or 0.
  [[nodiscard]] int first_damaged_line() const noexcept { return first_damaged_line_; }

 private:
  std::string file_;
  std::string text_;
  int first_damaged_line_ = 0;
};

struct Options {
  /// Set this as for the scheduler. Computing is then charged to the clock, so that a loop that
  /// watches the time ends, and the calendar starts on 1 January 2020 UTC, so that runs repeat.
  bool virtual_time = false;
  /// For Math.random() and script.random().
  std::uint64_t seed = 0;
  /// The bytes that the threads' engines and their unread messages may hold in all. Whoever asks
  /// for more gets an "out of memory" error.
  std::size_t memory_limit = std::size_t{sizeof(void*) == 8 ? 1024 : 96} << 20;
};

/// The main thread of a JavaScript program, for script::Program::run(). It can be used for any
/// number of runs.
[[nodiscard]] script::Body main_thread(Source source, const Options& options = {});

}  // namespace sinew::js
