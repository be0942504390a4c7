// Decodes a program's file. Invalid bytes are accepted only inside comments.
#include <sinew/hal/text.hpp>
#include <sinew/js/javascript.hpp>

#include "js/source/scanner.hpp"

namespace sinew::js {

Source::Source(std::string file, std::string_view bytes, const hal::Encoding& encoding)
    : file_(std::move(file)) {
  if (hal::lower_case(file_).ends_with(".py")) {
    throw hal::InputError(file_ + ": Sinew runs JavaScript, not Python");
  }
  hal::DecodedText decoded = hal::decode_text(bytes, encoding);
  if (decoded.text.find(hal::kBadByte) == std::string::npos) {
    text_ = std::move(decoded.text);
    return;
  }
  const std::size_t bad = without_comments(decoded.text).find(hal::kBadByte);
  if (bad != std::string::npos) decoded.refuse(file_, bad);
  for (const char& byte : decoded.text) {
    text_ += byte == hal::kBadByte ? std::string_view("\uFFFD") : std::string_view(&byte, 1);
  }
}

Source Source::load(const std::string& path, std::size_t limit_in_mib,
                    const hal::Encoding& encoding) {
  return {path, hal::read_input_file(path, limit_in_mib), encoding};
}

std::string_view Source::line(int number) const noexcept {
  std::string_view rest = text_;
  for (; number > 1 && !rest.empty(); --number) hal::take_until(rest, '\n');
  return number == 1 ? hal::take_until(rest, '\n') : std::string_view();
}

}  // namespace sinew::js
