// Makes symbol names readable, and quotes users' text so that it is safe to print on a terminal.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace sinew::detail {

/// Simplifies the name of a function or a callable type, to `bank::transfer` or `main::lambda`. The
/// name may come from a demangler, debug information or a compiler; whatever those write
/// differently, such as parameters and template arguments, is removed.
[[nodiscard]] std::string plain_name(std::string_view name);
/// The same for a symbol, which may be mangled, and may be a clone such as `f.constprop.0`
/// or the body of a coroutine.
[[nodiscard]] std::string symbol_name(std::string_view symbol);

/// Removes one character from the front of `text`. Returns the character itself, or its escape
/// sequence, which is stored in `room`.
[[nodiscard]] std::string_view take_escaped(std::string_view& text,
                                            std::array<char, 4>& room) noexcept;

/// Passes `text` to `put` in pieces, between double quotes. Quotes, backslashes, control characters
/// and invalid UTF-8 are escaped. It allocates nothing, so a signal handler may use it.
template <class Put>
void quote(std::string_view text, Put put) {
  put("\"");
  for (std::array<char, 4> room{}; !text.empty();) put(take_escaped(text, room));
  put("\"");
}
[[nodiscard]] std::string quoted(std::string_view text);
[[nodiscard]] std::string hexadecimal(const void* address);

}  // namespace sinew::detail
