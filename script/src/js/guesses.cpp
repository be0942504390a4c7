#include "js/guesses.hpp"

#include <algorithm>
#include <cctype>

#include "js/marks.hpp"

namespace sinew::js {
namespace {

constexpr std::string_view kMain = "main";
constexpr std::string_view kSpace = " \t\n";

bool is_in_word(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || byte == '$' || code >= 0x80;
}

/// Where `word` stands by itself, and not as a property.
std::vector<std::size_t> places_of(std::string_view word, const std::string& text) {
  std::vector<std::size_t> places;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (at > 0 && (is_in_word(text[at - 1]) || text[at - 1] == '.')) continue;
    if (!is_in_word(text[at + word.size()])) places.push_back(at);
  }
  return places;
}

/// Reads forwards, past space and comments.
class Cursor {
 public:
  Cursor(std::string_view text, std::size_t place) noexcept : text_(text), place_(place) {}

  /// Just after what was last taken.
  [[nodiscard]] std::size_t place() const noexcept { return place_; }
  [[nodiscard]] bool at_end() const { return next() == text_.size(); }

  bool take(std::string_view token) {
    const std::size_t begin = next();
    if (!text_.substr(begin).starts_with(token)) return false;
    place_ = begin + token.size();
    return true;
  }

  /// Empty if no word is next.
  std::string_view take_word() {
    const std::size_t begin = place_ = next();
    while (place_ < text_.size() && is_in_word(text_[place_])) ++place_;
    return text_.substr(begin, place_ - begin);
  }

  void take_parameters() {
    if (!take("(")) return;
    for (int depth = 1; depth > 0 && place_ < text_.size(); ++place_) {
      if (text_[place_] == '(') ++depth;
      if (text_[place_] == ')') --depth;
    }
  }

 private:
  [[nodiscard]] std::size_t next() const {
    for (std::size_t at = place_;;) {
      at = std::min(text_.find_first_not_of(kSpace, at), text_.size());
      const std::string_view opener = text_.substr(at, 2);
      if (opener != "//" && opener != "/*") return at;
      const std::string_view closer = opener == "//" ? "\n" : "*/";
      at = text_.find(closer, at + 2);
      if (at == std::string_view::npos) return text_.size();
      at += closer.size();
    }
  }

  std::string_view text_;
  std::size_t place_;
};

bool follows_word(std::string_view word, std::string_view text, std::size_t place) {
  const std::string_view before = text.substr(0, place);
  return before.substr(0, before.find_last_not_of(kSpace) + 1).ends_with(word);
}

bool closes_the_file(Cursor rest) {
  if (!rest.take("(") || !rest.take(")")) return false;
  while (rest.take(";")) {
  }
  return rest.at_end();
}

/// `rest` is at the function's parameters.
void mark_body(Cursor rest, std::vector<Edit>& edits) {
  rest.take_parameters();
  const bool arrow = rest.take("=>");
  const bool block = rest.take("{");
  if (!arrow && !block) return;
  if (!edits.empty() && edits.back().place == rest.place()) return;  // main = function main()
  const std::string call = kEntryHook + ('(' + std::to_string(rest.place()) + ')');
  edits.push_back({rest.place(), 0, block ? ';' + call + ';' : ' ' + call + " || "});
}

/// Marks the functions that are declared as `name` or assigned to it. Gives the other names that
/// are assigned to it.
std::vector<std::string_view> mark_definitions(std::string_view name, const std::string& text,
                                               std::vector<Edit>& edits) {
  std::vector<std::string_view> aliases;
  for (const std::size_t place : places_of(name, text)) {
    Cursor rest(text, place + name.size());
    if (follows_word("function", text, place)) mark_body(rest, edits);
    if (!rest.take("=")) continue;
    std::string_view word = rest.take_word();
    if (word == "async") word = rest.take_word();
    if (word == "function") {
      rest.take_word();
      mark_body(rest, edits);
    } else if (word.empty() || Cursor(rest).take("=>")) {
      mark_body(rest, edits);
    } else if (!rest.take("(") && !rest.take(".")) {
      aliases.push_back(word);
    }
  }
  return aliases;
}

}  // namespace

std::vector<Edit> main_calls(const std::string& text) {
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kMain, text)) {
    Cursor rest(text, place + kMain.size());
    const std::string arguments = closes_the_file(rest) ? "(main, true)" : "(main, false)";
    if (rest.take("(") || rest.take(".call(") || rest.take(".apply(")) {
      if (follows_word("function", text, place) || follows_word("new", text, place)) continue;
      edits.push_back({place, kMain.size(), kMainHook + arguments});
    }
  }
  return edits;
}

std::vector<Edit> main_entries(const std::string& text) {
  std::vector<Edit> edits;
  const std::vector<std::string_view> aliases = mark_definitions(kMain, text, edits);
  if (!aliases.empty()) mark_definitions(aliases.back(), text, edits);
  return edits;
}

std::vector<Edit> throws(const std::string& text) {
  constexpr std::string_view kThrow = "throw";
  const std::string marked = std::string("throw ") + kThrowHook + "()." + kThrownProperty + " = ";
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kThrow, text)) {
    edits.push_back({place, kThrow.size(), marked});
  }
  return edits;
}

std::optional<std::size_t> computed_main(const std::string& text) {
  for (const std::size_t place : places_of(kMain, text)) {
    Cursor rest(text, place + kMain.size());
    if (!rest.take("=") || rest.take("=")) continue;
    const std::string_view word = rest.take_word();
    if (word == "function" || word == "async") continue;
    if (word.empty()) rest.take_parameters();
    if (rest.take("(") || rest.take(".") || rest.take("[")) return place;
  }
  return std::nullopt;
}

std::vector<Edit> as_var(std::string_view keyword, const std::string& text) {
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(keyword, text)) {
    edits.push_back({place, keyword.size(), std::string("var").append(keyword.size() - 3, ' ')});
  }
  return edits;
}

// With an escape in it, it is the same string but no directive. So a wrong guess does no harm.
std::vector<Edit> strict_directives(const std::string& text) {
  std::vector<Edit> edits;
  for (const std::string_view directive : {"'use strict'", "\"use strict\""}) {
    for (std::size_t at = 0; (at = text.find(directive, at)) != std::string::npos; ++at) {
      edits.push_back({at + directive.find(' '), 1, "\\x20"});
    }
  }
  return edits;
}

}  // namespace sinew::js
