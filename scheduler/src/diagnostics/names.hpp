// Names and values as the user wrote them.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace sinew::detail {

/// A function's or a callable type's name, from a demangler, debug information or a compiler, less
/// all that differs among those: `bank::transfer`, `main::lambda`.
[[nodiscard]] std::string plain_name(std::string_view name);
/// The same for a symbol, which may be mangled, and may be a clone such as `f.constprop.0`.
[[nodiscard]] std::string symbol_name(std::string_view symbol);

/// Takes one character from `text`, and gives it or, in `room`, its escape.
[[nodiscard]] std::string_view take_escaped(std::string_view& text,
                                            std::array<char, 4>& room) noexcept;

/// Passes `text` to `put` in pieces: in quotes, and with those, control characters and whatever is
/// not UTF-8 escaped.
template <class Put>
void quote(std::string_view text, Put put) {
  put("\"");
  for (std::array<char, 4> room{}; !text.empty();) put(take_escaped(text, room));
  put("\"");
}
[[nodiscard]] std::string quoted(std::string_view text);
[[nodiscard]] std::string hexadecimal(const void* address);

}  // namespace sinew::detail
