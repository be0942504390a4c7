// Parsers for the small formats in the board's configuration and in its daemons' output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sinew::hal::trik {

/// Decimal, or hexadecimal after 0x. White space around it is allowed.
[[nodiscard]] std::optional<int> parse_integer(std::string_view text) noexcept;

/// Parses a list of integer pairs, written "(a;b)(c;d)".
[[nodiscard]] std::optional<std::vector<std::pair<int, int>>> parse_pairs(std::string_view text);

/// The numbers of a line such as "loc: 1 -2 3", if it begins with `tag` and holds nothing else.
[[nodiscard]] std::optional<std::vector<int>> parse_report(std::string_view line,
                                                           std::string_view tag);

/// Splits a simple shell command into words, minding quotes and dropping a final `&`. Gives nothing
/// for one that is empty or would need a shell.
[[nodiscard]] std::optional<std::vector<std::string>> parse_command(std::string_view text);

/// Splits a stream that arrives in pieces into lines, without their LF or CRLF.
class LineSplitter {
 public:
  /// Far longer than any message. A longer line is dropped whole.
  static constexpr std::size_t kLongestLine = 64 << 10;

  /// The lines that this piece completes.
  [[nodiscard]] std::vector<std::string> feed(std::string_view piece);

 private:
  std::string line_;
  bool overlong_ = false;
};

}  // namespace sinew::hal::trik
