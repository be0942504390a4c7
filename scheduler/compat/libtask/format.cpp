#include "libtask/format.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sinew::libtask {
namespace {

/// Keeps a long run of digits from overflowing.
constexpr std::size_t kWidest = 1 << 16;

/// What stands between a '%' and its verb.
struct Modifiers {
  std::size_t width = 0;
  int longs = 0;
  bool on_left = false;
  bool is_unsigned = false;
};

/// Fills a buffer, drops what does not fit, and leaves room for a terminator.
class Formatter {
 public:
  explicit Formatter(std::span<char> buffer) noexcept : room_(buffer.first(buffer.size() - 1)) {}

  std::size_t print(const char* format, va_list given) noexcept {
    va_copy(arguments_, given);
    while (*format != '\0') {
      if (*format != '%') {
        append({format++, 1});
      } else if (!convert(format)) {
        append(format);  // which arguments it stands for is unknown, so no more can be read
        break;
      }
    }
    va_end(arguments_);
    *room_.data() = '\0';  // NOLINT(readability-container-data-pointer): just past its end if full
    return length_;
  }

 private:
  void append(std::string_view text) noexcept {
    length_ += text.size();
    room_ = room_.subspan(text.copy(room_.data(), room_.size()));
  }

  void append(std::string_view text, const Modifiers& modifiers) noexcept {
    if (modifiers.on_left) append(text);
    for (std::size_t size = text.size(); size < modifiers.width; ++size) append(" ");
    if (!modifiers.on_left) append(text);
  }

  static Modifiers read_modifiers(const char*& format) noexcept {
    for (Modifiers modifiers;; ++format) {
      if (*format >= '0' && *format <= '9') {
        const auto digit = static_cast<std::size_t>(*format - '0');
        modifiers.width = std::min(modifiers.width * 10 + digit, kWidest);
      } else if (*format == '-') {
        modifiers.on_left = true;
      } else if (*format == 'l') {
        ++modifiers.longs;
      } else if (*format == 'u') {
        modifiers.is_unsigned = true;
      } else {
        return modifiers;
      }
    }
  }

  /// Moves `format` past the conversion that it points at, unless that is unknown.
  bool convert(const char*& format) noexcept {
    const char* verb = format + 1;
    const Modifiers modifiers = read_modifiers(verb);
    if (*verb == 'd' || *verb == 'o' || *verb == 'x') {
      append_integer(*verb == 'd' ? 10 : *verb == 'o' ? 8 : 16, modifiers);
    } else if (modifiers.is_unsigned) {  // printf's %u, which is what its writer meant
      append_integer(10, modifiers);
      --verb;
    } else if (*verb == 'p') {
      append_digits(reinterpret_cast<std::uintptr_t>(next<void*>()), false, 16, modifiers);
    } else if (*verb == 'c') {
      const auto character = static_cast<char>(next<int>());
      append({&character, 1}, modifiers);
    } else if (*verb == 's') {
      const char* const text = next<const char*>();
      append(text != nullptr ? text : "(null)", modifiers);
    } else if (*verb == 'r') {
      append(std::strerror(errno), modifiers);  // NOLINT(concurrency-mt-unsafe): one thread
    } else if (*verb == '%') {
      append("%");
    } else {
      return false;
    }
    format = verb + 1;
    return true;
  }

  template <class T>
  T next() noexcept {
    return va_arg(arguments_, T);  // NOLINT(clang-analyzer-valist.Uninitialized): print() did
  }

  template <class Signed>
  void append_integer_of(int base, const Modifiers& modifiers) noexcept {
    const auto bits = next<std::make_unsigned_t<Signed>>();
    const bool negative = !modifiers.is_unsigned && static_cast<Signed>(bits) < 0;
    append_digits(negative ? 0 - bits : bits, negative, base, modifiers);
  }

  void append_integer(int base, const Modifiers& modifiers) noexcept {
    if (modifiers.longs == 0) return append_integer_of<int>(base, modifiers);
    if (modifiers.longs == 1) return append_integer_of<long>(base, modifiers);
    append_integer_of<long long>(base, modifiers);
  }

  void append_digits(unsigned long long magnitude, bool negative, int base,
                     const Modifiers& modifiers) noexcept {
    std::array<char, 32> digits{};
    char* end = digits.data();
    if (negative) *end++ = '-';
    if (base == 16 || (base == 8 && magnitude != 0)) *end++ = '0';
    if (base == 16) *end++ = 'x';
    end = std::to_chars(end, digits.data() + digits.size(), magnitude, base).ptr;
    append({digits.data(), end}, modifiers);
  }

  std::span<char> room_;
  std::size_t length_ = 0;  // with what was dropped
  va_list arguments_{};
};

}  // namespace

std::size_t format_into(std::span<char> buffer, const char* format, va_list arguments) noexcept {
  return Formatter(buffer).print(format, arguments);
}

}  // namespace sinew::libtask
