// Converts between a file's encoding and UTF-8, with iconv, and unifies line ends.
#include <iconv.h>
#include <sinew/errno.h>

#include <algorithm>
#include <array>
#include <sinew/hal/text.hpp>
#include <sinew/hal/text_file.hpp>
#include <utility>

namespace sinew::hal {
namespace {

struct ByteOrderMark {
  std::string_view bytes;
  const char* encoding;
};

constexpr std::array kByteOrderMarks{ByteOrderMark{"\xEF\xBB\xBF", "UTF-8"},
                                     ByteOrderMark{"\xFF\xFE", "UTF-16LE"},
                                     ByteOrderMark{"\xFE\xFF", "UTF-16BE"}};

/// Owns a conversion of iconv's.
class Converter {
 public:
  Converter(const Encoding& from, const Encoding& to)
      : handle_(iconv_open(to.name().c_str(), from.name().c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) != -1) return;
    throw std::invalid_argument(in_quotes(from.name()) +
                                " is no encoding that this system knows; `iconv --list` has them");
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Converts `bytes` and appends them to `result`. It stops at the first that cannot be converted,
  /// and leaves the rest in `bytes`.
  void convert(std::string_view& bytes, std::string& result) {
    for (bool is_full = true; is_full;) {
      // iconv works in batches, and repeats one that does not fit.
      block_.resize(std::max(block_.size(), std::min(4 * bytes.size() + 4, kLargestBlock)));
      char* input = const_cast<char*>(bytes.data());
      char* output = block_.data();
      std::size_t left = bytes.size();
      std::size_t room = block_.size();
      is_full = iconv(handle_, &input, &left, &output, &room) == SIZE_MAX && errno == E2BIG;
      result.append(block_.data(), output);
      bytes.remove_prefix(bytes.size() - left);
    }
  }

 private:
  static constexpr std::size_t kLargestBlock = std::size_t{256} << 10;

  iconv_t handle_;
  std::string block_;
};

/// Any run of CRs before an LF is part of it, as in a file that was converted for Windows twice.
void unify_line_ends(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  std::size_t size = 0;
  std::size_t returns = 0;
  for (const char byte : text) {
    if (byte == '\r') {
      ++returns;
    } else if (byte == '\n') {
      size -= std::exchange(returns, 0);
    } else {
      returns = 0;
    }
    text[size++] = byte == '\r' ? '\n' : byte;
  }
  text.resize(size);
}

}  // namespace

// To iconv an empty name is the locale's encoding, and a slash begins options that hide errors.
Encoding::Encoding(std::string name) : name_(std::move(name)) {
  if (name_.empty() || name_.find('/') != std::string::npos) {
    throw std::invalid_argument(in_quotes(name_) + " is not the name of an encoding");
  }
  const Converter trial(*this, {});
}

void DecodedText::refuse(std::string_view file, std::size_t place) const {
  const auto line = std::ranges::count(std::string_view(text).substr(0, place), '\n') + 1;
  const char* const advice =
      encoding.name() == Encoding().name()
          ? "save the file as UTF-8, or name its encoding, as in --encoding windows-1251"
          : "save the file as UTF-8 with a byte order mark, or name another --encoding";
  throw InputError(std::string(file) + ':' + std::to_string(line) + ": this is not " +
                   encoding.name() + " text; " + advice);
}

DecodedText decode_text(std::string_view bytes, const Encoding& encoding) {
  DecodedText decoded{{}, encoding};
  for (const ByteOrderMark& mark : kByteOrderMarks) {
    if (!take_prefix(bytes, mark.bytes)) continue;
    decoded.encoding = Encoding(mark.encoding);
    break;
  }
  // A bad unit of UTF-16 is skipped whole, or all that follows would be out of step.
  const std::size_t unit = lower_case(decoded.encoding.name()).starts_with("utf-16") ? 2 : 1;
  std::string& text = decoded.text;
  text.reserve(bytes.size());
  for (Converter converter(decoded.encoding, {}); !bytes.empty();) {
    converter.convert(bytes, text);
    if (!bytes.empty()) text += kBadByte;
    bytes.remove_prefix(std::min(unit, bytes.size()));
  }
  std::ranges::replace(text, '\0', kBadByte);
  unify_line_ends(text);
  return decoded;
}

std::string read_text(std::string_view bytes, std::string_view file, const Encoding& encoding) {
  DecodedText decoded = decode_text(bytes, encoding);
  const std::size_t bad = decoded.text.find(kBadByte);
  if (bad != std::string::npos) decoded.refuse(file, bad);
  return std::move(decoded.text);
}

std::string encode_text(std::string_view text, const Encoding& encoding) {
  if (encoding.name() == Encoding().name()) return std::string(text);
  std::string bytes;
  Converter({}, encoding).convert(text, bytes);
  if (text.empty()) return bytes;
  throw std::invalid_argument(encoding.name() + " lacks the first character of " + in_quotes(text));
}

}  // namespace sinew::hal
