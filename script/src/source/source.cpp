#include <algorithm>
#include <sinew/js/javascript.hpp>

#include "source/utf8.hpp"

namespace sinew::js {
namespace {

// Files that were pasted together have them in the middle too.
std::string without_marks(std::string_view bytes) {
  std::string text;
  for (std::size_t mark = 0; (mark = bytes.find(kByteOrderMark)) != std::string_view::npos;) {
    text += bytes.substr(0, mark);
    bytes.remove_prefix(mark + kByteOrderMark.size());
  }
  return text += bytes;
}

std::string with_line_feeds(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  bool after_return = false;
  for (const char byte : bytes) {
    if (after_return && byte != '\r' && byte != '\n') text += '\n';
    after_return = byte == '\r';
    if (!after_return) text += byte;
  }
  return text;
}

}  // namespace

Source::Source(std::string file, std::string_view bytes) : file_(std::move(file)) {
  if (bytes.find('\0') != std::string_view::npos) {
    throw hal::InputError(file_ + ": this is UTF-16 or not text at all; save it as UTF-8");
  }
  const std::string lines = with_line_feeds(without_marks(bytes));
  text_ = valid_utf8(lines);
  if (text_ != lines) {
    const auto damage = std::ranges::mismatch(lines, text_).in1;
    first_damaged_line_ = static_cast<int>(std::count(lines.begin(), damage, '\n')) + 1;
  }
}

Source Source::load(const std::string& path, std::size_t limit_in_mib) {
  return {path, hal::read_input_file(path, limit_in_mib)};
}

std::string_view Source::line(int number) const noexcept {
  std::string_view rest = text_;
  for (; number > 1; --number) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return number == 1 ? rest.substr(0, rest.find('\n')) : std::string_view();
}

}  // namespace sinew::js
