// `main` may be a constant, so it cannot be wrapped at run time; the calls are marked in the text.
// Only a parser can tell a call from a declaration, a comment, a string or a regular expression, so
// the engine's own is asked about each likely place.
#include "js/main_calls.hpp"

#include <cctype>
#include <optional>

namespace sinew::js {
namespace {

constexpr std::string_view kMain = "main";
constexpr std::string_view kSpace = " \t\n";
/// Each place costs two compilations, so only this many are tried, from the file's end backwards.
constexpr int kMostPlaces = 32;

bool is_in_word(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

std::string_view without_space_or_comments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    if (!text.starts_with("//") && !text.starts_with("/*")) return text;
    const std::string_view closer = text[1] == '/' ? "\n" : "*/";
    const std::size_t end = text.find(closer, 2);
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + closer.size());
  }
}

/// Removes `token` from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view token) {
  const std::string_view rest = without_space_or_comments(text);
  if (!rest.starts_with(token)) return false;
  text = rest.substr(token.size());
  return true;
}

bool looks_like_a_call(std::string_view before, std::string_view after) {
  if (!before.empty() && (is_in_word(before.back()) || before.back() == '.')) return false;
  if (before.ends_with("function ") || before.ends_with("new ")) return false;
  return take(after, "(") || take(after, ".call(") || take(after, ".apply(");
}

bool closes_the_file(std::string_view after) {
  if (!take(after, "(") || !take(after, ")")) return false;
  while (take(after, ";")) {
  }
  return without_space_or_comments(after).empty();
}

std::optional<Value> try_compile(Engine& engine, const std::string& text, const Source& source) {
  try {
    return engine.compile(text, source.file());
  } catch (const Thrown&) {
    engine.take_exception();
    return std::nullopt;
  }
}

}  // namespace

Value compile_with_main_hook(Engine& engine, const Source& source) {
  std::string text = source.text();
  Value code = engine.compile(text, source.file());
  std::size_t place = text.size();
  for (int tried = 0; tried < kMostPlaces && place > 0;) {
    place = text.rfind(kMain, place - 1);
    if (place == std::string::npos) break;
    const std::string_view after = std::string_view(text).substr(place + kMain.size());
    if (!looks_like_a_call(std::string_view(text).substr(0, place), after)) continue;
    ++tried;

    const auto replaced = [&](const std::string& word) {
      return std::string(text).replace(place, kMain.size(), word);
    };
    if (try_compile(engine, replaced("m@in"), source)) continue;  // harmless, so it is not code
    std::string marked = replaced(
        kMainHook + std::string(closes_the_file(after) ? "(main, true)" : "(main, false)"));
    if (std::optional<Value> marked_code = try_compile(engine, marked, source)) {
      text = std::move(marked);
      code = std::move(*marked_code);
    }
  }
  return code;
}

}  // namespace sinew::js
