// From the bytes of a file to text. Every file that Sinew reads as text goes through here.
#pragma once

#include <sinew/hal/input_file.hpp>

namespace sinew::hal {

/// A character encoding that the system can convert.
class Encoding {
 public:
  /// UTF-8.
  Encoding() = default;
  /// Takes any name that `iconv --list` gives, such as "windows-1251". Throws std::invalid_argument
  /// for others.
  explicit Encoding(std::string name);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  std::string name_ = "UTF-8";
};

/// Stands in decoded text for a byte that belongs to no character, and for a zero, which no text
/// holds. It cannot occur in UTF-8.
inline constexpr char kBadByte = '\xFF';

struct DecodedText {
  /// UTF-8 and kBadByte, with LF for every kind of line end, and without a leading byte order mark.
  std::string text;
  /// What the bytes were taken to be.
  Encoding encoding;

  /// Throws InputError for the kBadByte at `place`. The message gives its line, and the remedy.
  [[noreturn]] void refuse(std::string_view file, std::size_t place) const;
};

/// A byte order mark says that the bytes are UTF-8 or UTF-16. Otherwise they are in `encoding`.
/// Nothing is guessed.
[[nodiscard]] DecodedText decode_text(std::string_view bytes, const Encoding& encoding = {});

/// The same for a text that may have no bad byte. Throws InputError, which names `file`.
[[nodiscard]] std::string read_text(std::string_view bytes, std::string_view file,
                                    const Encoding& encoding = {});

/// From UTF-8. Throws std::invalid_argument for a character that the encoding lacks.
[[nodiscard]] std::string encode_text(std::string_view text, const Encoding& encoding);

}  // namespace sinew::hal
