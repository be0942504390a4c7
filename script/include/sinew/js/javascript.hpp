// JavaScript for a script::Runner or a script::Program. docs/script-reference.md gives what
// programs see.
#pragma once

#include <cstdint>
#include <sinew/hal/text_file.hpp>
#include <sinew/script/thread.hpp>

namespace sinew::js {

class Session;

/// A program's text, as valid UTF-8 with LF line ends.
class Source {
 public:
  /// A hundred times the largest programs that people write, so it only stops the wrong file.
  static constexpr std::size_t kLimitInMib = 8;

  /// Takes text with any line ends, as hal::decode_text() does. `file` is the name to use in
  /// errors. Bad bytes in a comment become U+FFFD. Throws hal::InputError for any others, and for a
  /// file whose name ends in `.py`.
  Source(std::string file, std::string_view bytes, const hal::Encoding& encoding = {});

  /// Throws hal::InputError.
  [[nodiscard]] static Source load(const std::string& path, std::size_t limit_in_mib = kLimitInMib,
                                   const hal::Encoding& encoding = {});

  [[nodiscard]] const std::string& file() const noexcept { return file_; }
  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  /// Counted from 1. Empty if there is no such line.
  [[nodiscard]] std::string_view line(int number) const noexcept;

 private:
  std::string file_;
  std::string text_;
};

/// Passing a limit is an error in the program. script::Limits has those of every language.
struct Options {
  /// Charges computing and calls to the clock, so that a loop that watches the time ends, and
  /// starts the clock at zero, so that runs repeat. A scheduler in virtual time implies it.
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
  /// The bytes that one program may print.
  std::uint64_t print_limit = UINT64_MAX;
  /// Has script.time() and Date count from the program's start in real time too, as in TRIK
  /// Studio's simulator. Otherwise they give the calendar's time.
  bool clock_starts_at_zero = false;
  /// Of the files that a program includes, reads and writes.
  hal::Encoding encoding{};
  /// If set, script.readAll() gives this text whatever file it is asked for, as in TRIK Studio's
  /// checker. It is UTF-8 with LF line ends, as from hal::read_text().
  std::shared_ptr<const std::string> data{};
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
