#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <sinew/js/javascript.hpp>

namespace sinew::js {
namespace {

/// A hundred times the largest programs that people write, so it only stops the wrong file.
constexpr std::size_t kLimitInMib = 8;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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

// The converter would take the quote or line end after a bad byte for part of it, so it is given
// only what lies between ASCII characters.
std::string repaired(std::string_view bytes) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  std::string text;
  const char* const last = bytes.data() + bytes.size();
  for (const char* next = bytes.data(); next != last;) {
    const char* const wide = std::find_if_not(next, last, is_ascii);
    text.append(next, wide);
    next = std::find_if(wide, last, is_ascii);
    text += boost::nowide::utf::convert_string<char>(wide, next);
  }
  return text;
}

}  // namespace

Source::Source(std::string file, std::string_view bytes) : file_(std::move(file)) {
  if (bytes.find('\0') != std::string_view::npos) {
    throw hal::InputError(file_ + ": this is UTF-16 or not text at all; save it as UTF-8");
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const std::string lines = with_line_feeds(bytes);
  text_ = repaired(lines);
  if (text_ != lines) {
    const auto damage = std::ranges::mismatch(lines, text_).in1;
    first_damaged_line_ = static_cast<int>(std::count(lines.begin(), damage, '\n')) + 1;
  }
}

Source Source::load(const std::string& path) {
  return {path, hal::read_input_file(path, kLimitInMib)};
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
