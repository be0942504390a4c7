// JavaScript for a script::Runner or a script::Program. docs/robots/script-reference.md gives what
// programs see.
#pragma once

#include <cstdint>
#include <sinew/hal/text_file.hpp>
#include <sinew/script/thread.hpp>

namespace sinew::api {
class Caller;
}

namespace sinew::js {

/// A program's text, as valid UTF-8 with LF line ends.
class Source {
 public:
  /// The default limit on a file's size. It is a hundred times the largest programs that people
  /// write, so it only refuses a file that was named by mistake.
  static constexpr std::size_t kLimitInMib = 8;

  /// Decodes `bytes`, which may have any line ends, as hal::decode_text() does. `file` is the name
  /// to use in errors. Invalid bytes in a comment become U+FFFD. Throws hal::InputError for invalid
  /// bytes anywhere else, and for a file whose name ends in `.py`.
  Source(std::string file, std::string_view bytes, const hal::Encoding& encoding = {});

  /// Throws hal::InputError.
  [[nodiscard]] static Source load(const std::string& path, std::size_t limit_in_mib = kLimitInMib,
                                   const hal::Encoding& encoding = {});

  [[nodiscard]] const std::string& file() const noexcept { return file_; }
  [[nodiscard]] const std::string& text() const noexcept { return text_; }
  /// The text of a line, counted from 1. Empty if there is no such line.
  [[nodiscard]] std::string_view line(int number) const noexcept;

 private:
  std::string file_;
  std::string text_;
};

/// Exceeding one of these limits is an error in the program. The limits that apply to every
/// language are in script::Limits.
struct Options {
  /// Makes computing and calls take virtual time, so that a loop that watches the clock ends. It
  /// also starts the clock at zero, so that runs repeat. A scheduler in virtual time implies it.
  bool virtual_time = false;
  /// For Math.random() and script.random().
  std::uint64_t seed = 0;
  /// The bytes that the threads' engines, their stacks and their unread messages may hold in all.
  std::size_t memory_limit = std::size_t{sizeof(void*) == 8 ? 1024 : 96} << 20;
  /// How deeply the objects in a message may nest, as the links of a list do.
  std::size_t message_depth = 100'000;
  /// The bytes of the program's file, of an included one, and of a direct command.
  std::size_t source_limit = Source::kLimitInMib << 20;
  /// Each is called for every new thread, and may add objects from the tables of api/binding.hpp.
  /// They are for Sinew's own commands; an embedder uses script::HostFunction.
  std::vector<std::function<void(api::Caller&)>> bindings{};
  /// The bytes that one program may print.
  std::uint64_t print_limit = UINT64_MAX;
  /// Makes script.time() and Date count from the program's start in real time too, as in TRIK
  /// Studio's simulator. Otherwise they give the calendar's time.
  bool clock_starts_at_zero = false;
  /// The encoding of the files that a program includes, reads and writes.
  hal::Encoding encoding{};
  /// If set, script.readAll() gives this text whatever file it is asked for, as in TRIK Studio's
  /// checker. It is UTF-8 with LF line ends, as from hal::read_text().
  std::shared_ptr<const std::string> data{};
};

/// Returns the body of a program's main thread. It can be used for any number of runs.
[[nodiscard]] script::Body main_thread(Source source, const Options& options = {});

/// For script::Runner::run_direct(). The commands of one direct program share their globals, and
/// the options of the first. They have no `Threading`, and `main` is not called.
/// `show` gets the value of the command's last statement, as text, unless that is undefined. The
/// body throws script::Error. If a body that wraps it catches the error, the globals survive.
[[nodiscard]] script::Body direct_command(Source source, const Options& options = {},
                                          std::function<void(const std::string&)> show = {});

}  // namespace sinew::js
