// JavaScript for a script::Runner or a script::Program. docs/script-reference.md gives what
// programs see.
#pragma once

#include <cstdint>
#include <sinew/hal/input_file.hpp>
#include <sinew/script/thread.hpp>

namespace sinew::js {

class Session;

/// A program's text, as valid UTF-8 with LF line ends.
class Source {
 public:
  /// A hundred times the largest programs that people write, so it only stops the wrong file.
  static constexpr std::size_t kLimitInMib = 8;

  /// Takes UTF-8 with any line ends, and with or without byte order marks. Bad bytes become
  /// U+FFFD. Throws hal::InputError for what is no such text. `file` is the name to use in errors.
  Source(std::string file, std::string_view bytes);

  /// Throws hal::InputError.
  [[nodiscard]] static Source load(const std::string& path, std::size_t limit_in_mib = kLimitInMib);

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

/// Passing a limit is an error in the program. script::Limits has those of every language.
struct Options {
  /// Charges computing to the clock, so that a loop that watches the time ends, and starts the
  /// calendar on 1 January 2020 UTC, so that runs repeat. A scheduler in virtual time implies it.
  bool virtual_time = false;
  /// For Math.random() and script.random().
  std::uint64_t seed = 0;
  /// The bytes that the threads' engines, their stacks and their unread messages may hold in all.
  std::size_t memory_limit = std::size_t{sizeof(void*) == 8 ? 1024 : 96} << 20;
  /// How deeply the objects in a message may nest, as the links of a list do.
  std::size_t message_depth = 100'000;
  /// The bytes of the program's file, of an included one, and of a direct command.
  std::size_t source_limit = Source::kLimitInMib << 20;
  /// Each adds objects to every engine, from the tables of src/api/binding.hpp. They are for
  /// Sinew's own commands; an embedder has script::HostFunction.
  std::vector<std::function<void(Session&)>> bindings{};
};

/// The main thread of a program. It can be used for any number of runs.
[[nodiscard]] script::Body main_thread(Source source, const Options& options = {});

/// For script::Runner::run_direct(). The commands of one direct program share their globals, and
/// the options of the first. They have no `Threading`, and `main` is not called.
///
/// `show` gets the value of the command's last statement, as text, unless that is undefined. The
/// body throws script::Error; if a body around it catches that, the globals last.
[[nodiscard]] script::Body direct_command(Source source, const Options& options = {},
                                          std::function<void(const std::string&)> show = {});

}  // namespace sinew::js
