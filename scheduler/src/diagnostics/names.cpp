#include "diagnostics/names.hpp"

#include <array>
#include <boost/core/demangle.hpp>
#include <cctype>
#include <charconv>
#include <cstdio>

namespace sinew::detail {
namespace {

constexpr std::string_view kOpeners = "(<[{";
constexpr std::string_view kClosers = ")>]}";

bool is_word(char character) noexcept {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

bool drop_prefix(std::string_view& text, std::string_view prefix) noexcept {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

/// Takes the bracketed group with which `text` begins.
std::string_view take_group(std::string_view& text) noexcept {
  std::size_t length = 0;
  int depth = 0;
  do {
    const bool is_arrow = length > 0 && text.substr(length - 1, 2) == "->";
    if (kOpeners.find(text[length]) != std::string_view::npos) ++depth;
    if (kClosers.find(text[length]) != std::string_view::npos && !is_arrow) --depth;
  } while (++length < text.size() && depth > 0);
  const std::string_view group = text.substr(0, length);
  text.remove_prefix(length);
  return group;
}

/// Takes what follows the word `operator`.
std::string_view take_operator(std::string_view& text) noexcept {
  std::size_t length = 2;
  if (text.starts_with(' ')) {
    length = text.find_first_of("(<");
  } else if (!text.starts_with("()") && !text.starts_with("[]")) {
    length = text.find_first_not_of("+-*/%^&|~!=<>,");
  }
  const std::string_view symbol = text.substr(0, length);
  text.remove_prefix(symbol.size());
  drop_prefix(text, " ");
  return symbol;
}

/// The scopes with which a mangled name begins. This is the fallback for names that the demangler
/// rejects, as it does those of some variadic lambdas.
std::string leading_names(std::string_view mangled) {
  std::string_view rest =
      mangled.substr(std::min(mangled.find_first_not_of("_ZNKL"), mangled.size()));
  std::string names = drop_prefix(rest, "St") ? "std" : "";
  for (std::size_t length = 0;;) {
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    if (error != std::errc() || length > rest.size()) break;
    if (!rest.starts_with("_GLOBAL__N"))
      names.append(names.empty() ? "" : "::").append(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  return names.empty() ? std::string(mangled) : names;
}

/// GCC names the body of a coroutine as a function that takes a pointer to its frame, and names the
/// frame's type `SYMBOL.Frame`, after the coroutine. Gives that symbol, or any other unchanged.
std::string_view coroutine_of(std::string_view symbol) {
  constexpr std::string_view kFrame = ".Frame";
  const std::size_t end = symbol.find(kFrame);
  if (end == symbol.npos) return symbol;
  for (std::size_t at = 0; (at = symbol.find("_Z", at + 1)) < end;) {
    if (symbol.substr(0, at).ends_with(std::to_string(end - at + kFrame.size())))
      return symbol.substr(at, end - at);
  }
  return symbol;
}

/// The length of the printable UTF-8 character with which `text` begins, or 0.
std::size_t printable_length(std::string_view text) noexcept {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) != 0x7f ? 1 : 0;
  const std::size_t length = byte(0) < 0xc2 ? 0 : byte(0) < 0xe0 ? 2 : byte(0) < 0xf0 ? 3 : 4;
  if (length == 0 || length > text.size() || byte(0) > 0xf4) return 0;
  for (std::size_t index = 1; index < length; ++index) {
    if ((byte(index) & 0xc0) != 0x80) return 0;
  }
  return byte(0) == 0xc2 && byte(1) < 0xa0 ? 0 : length;  // U+0080 to U+009F are controls too
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    if (drop_prefix(name, "(anonymous namespace)::") || drop_prefix(name, "{anonymous}::"))
      continue;
    const bool starts_word = plain.empty() || !is_word(plain.back());
    if (starts_word && name.starts_with("operator") && name.size() > 8 && !is_word(name[8])) {
      name.remove_prefix(8);
      plain.append("operator").append(take_operator(name));
    } else if (starts_word && drop_prefix(name, "$_")) {  // how Clang mangles some lambdas
      name.remove_prefix(std::min(name.find_first_not_of("0123456789"), name.size()));
      plain += "lambda";
    } else if (kOpeners.find(name.front()) != std::string_view::npos) {
      if (take_group(name).substr(1).starts_with("lambda") && starts_word) plain += "lambda";
      while (drop_prefix(name, " const") || drop_prefix(name, " volatile") ||
             drop_prefix(name, " mutable") || drop_prefix(name, " &&") || drop_prefix(name, " &")) {
      }
    } else if (drop_prefix(name, " ")) {
      plain.clear();  // that was the return type
    } else {
      plain += name.front();
      name.remove_prefix(1);
    }
  }

  // Calling an object is shown as the object's type.
  for (const std::string_view call : {"::operator()", "::_FUN"}) {
    for (std::size_t at = 0; (at = plain.find(call, at)) != std::string::npos;)
      plain.erase(at, call.size());
  }
  return plain == "operator()" ? "lambda" : plain;
}

std::string symbol_name(std::string_view symbol) {
  symbol = coroutine_of(symbol);
  // Debug information can give a name that is not mangled, with dots among a template's arguments.
  const std::string original(
      symbol.substr(0, symbol.find('<') == symbol.npos ? symbol.find('.') : symbol.npos));
  if (!original.starts_with("_Z")) return plain_name(original);
  const std::string demangled = boost::core::demangle(original.c_str());
  return demangled != original ? plain_name(demangled) : leading_names(original);
}

std::string_view take_escaped(std::string_view& text, std::array<char, 4>& room) noexcept {
  const std::string_view taken = text.substr(0, std::max<std::size_t>(printable_length(text), 1));
  const bool is_plain = printable_length(text) > 0 && taken != "\"" && taken != "\\";
  text.remove_prefix(taken.size());
  if (is_plain) return taken;
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto code = static_cast<unsigned char>(taken.front());
  room = {'\\', 'x', kDigits[code / 16], kDigits[code % 16]};
  return {room.data(), room.size()};
}

std::string quoted(std::string_view text) {
  std::string result;
  quote(text, [&](std::string_view piece) { result += piece; });
  return result;
}

std::string hexadecimal(const void* address) {
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "%p", address);
  return address != nullptr ? text.data() : "nullptr";
}

}  // namespace sinew::detail
