#include "source/guesses.hpp"

#include <algorithm>

#include "source/marks.hpp"
#include "source/scanner.hpp"

namespace sinew::js {
namespace {

constexpr std::string_view kMain = "main";
constexpr std::string_view kSpace = " \n";

/// Whether `end` is what comes before `place`, but for space.
bool follows(std::string_view end, std::string_view code, std::size_t place) {
  const std::string_view before = code.substr(0, place);
  return before.substr(0, before.find_last_not_of(kSpace) + 1).ends_with(end);
}

/// Where `word` stands by itself, and not as a property.
std::vector<std::size_t> places_of(std::string_view word, const std::string& code) {
  std::vector<std::size_t> places;
  for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) {
    if (at > 0 && is_in_word(code[at - 1])) continue;
    if (follows(".", code, at) && !follows("...", code, at)) continue;
    if (!is_in_word(code[at + word.size()])) places.push_back(at);
  }
  return places;
}

char next_on_line(const std::string& code, std::size_t place) {
  return code[std::min(code.find_first_not_of(' ', place), code.size())];
}

/// Reads forwards, past space.
class Cursor {
 public:
  Cursor(std::string_view code, std::size_t place) noexcept : code_(code), place_(place) {}

  /// Just after what was last taken.
  [[nodiscard]] std::size_t place() const noexcept { return place_; }
  [[nodiscard]] bool at_end() const { return next() == code_.size(); }

  bool take(std::string_view token) {
    const std::size_t begin = next();
    if (!code_.substr(begin).starts_with(token)) return false;
    place_ = begin + token.size();
    return true;
  }

  /// Empty if no word is next.
  std::string_view take_word() {
    const std::size_t begin = place_ = next();
    while (place_ < code_.size() && is_in_word(code_[place_])) ++place_;
    return code_.substr(begin, place_ - begin);
  }

  void take_parameters() {
    if (!take("(")) return;
    for (int depth = 1; depth > 0 && depth <= kDeepest && place_ < code_.size(); ++place_) {
      if (code_[place_] == '(') ++depth;
      if (code_[place_] == ')') --depth;
    }
  }

 private:
  /// More than parameters have. It bounds how often a text that never closes them is read.
  static constexpr int kDeepest = 32;

  [[nodiscard]] std::size_t next() const {
    return std::min(code_.find_first_not_of(kSpace, place_), code_.size());
  }

  std::string_view code_;
  std::size_t place_;
};

/// Whether parameters are next, and a body on their line, as after a method's name. Such a guess
/// could be left to compile_edited(), but would cost dozens of parses of a long file.
bool names_a_method(const std::string& code, Cursor rest) {
  if (!Cursor(rest).take("(")) return false;
  rest.take_parameters();
  return next_on_line(code, rest.place()) == '{';
}

bool closes_the_file(Cursor rest) {
  if (!rest.take("(") || !rest.take(")")) return false;
  while (rest.take(";")) {
  }
  return rest.at_end();
}

/// `rest` is at the function's parameters.
void mark_body(Cursor rest, std::vector<Edit>& edits) {
  const bool has_parameters = Cursor(rest).take("(");
  rest.take_parameters();
  const bool arrow = rest.take("=>");
  const bool block = rest.take("{");
  if (!arrow && (!block || !has_parameters)) return;
  if (!edits.empty() && edits.back().place == rest.place()) return;  // main = function main()
  const std::string call = kEntryHook + ('(' + std::to_string(rest.place()) + ')');
  edits.push_back({rest.place(), 0, block ? ';' + call + ';' : ' ' + call + " || "});
}

/// Marks the functions that are declared as `name` or assigned to it. Gives the other names that
/// are assigned to it.
std::vector<std::string_view> mark_definitions(std::string_view name, const std::string& code,
                                               std::vector<Edit>& edits) {
  std::vector<std::string_view> aliases;
  for (const std::size_t place : places_of(name, code)) {
    Cursor rest(code, place + name.size());
    if (follows("function", code, place)) mark_body(rest, edits);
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

std::vector<Edit> main_calls(const std::string& code) {
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kMain, code)) {
    Cursor rest(code, place + kMain.size());
    if (names_a_method(code, rest)) continue;
    const std::string arguments = closes_the_file(rest) ? "(main, true)" : "(main, false)";
    if (rest.take("(") || rest.take(".call(") || rest.take(".apply(")) {
      if (follows("function", code, place) || follows("new", code, place)) continue;
      edits.push_back({place, kMain.size(), kMainHook + arguments});
    }
  }
  return edits;
}

std::vector<Edit> main_entries(const std::string& code) {
  std::vector<Edit> edits;
  const std::vector<std::string_view> aliases = mark_definitions(kMain, code, edits);
  if (!aliases.empty()) mark_definitions(aliases.back(), code, edits);
  return edits;
}

std::vector<Edit> throws(const std::string& code) {
  constexpr std::string_view kThrow = "throw";
  const std::string marked = std::string("throw ") + kThrowHook + "()." + kThrownProperty + " = ";
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kThrow, code)) {
    if (names_a_method(code, {code, place + kThrow.size()})) continue;
    const char next = next_on_line(code, place + kThrow.size());
    // One is a property's name, and the other a syntax error that the mark would hide.
    if (next != ':' && next != '\n') edits.push_back({place, kThrow.size(), marked});
  }
  return edits;
}

std::optional<std::size_t> computed_main(const std::string& code) {
  for (const std::size_t place : places_of(kMain, code)) {
    Cursor rest(code, place + kMain.size());
    if (!rest.take("=") || rest.take("=")) continue;
    const std::string_view word = rest.take_word();
    if (word == "function" || word == "async") continue;
    if (word.empty()) rest.take_parameters();
    if (rest.take("(") || rest.take(".") || rest.take("[")) return place;
  }
  return std::nullopt;
}

std::vector<Edit> as_var(std::string_view keyword, const std::string& code) {
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(keyword, code)) {
    Cursor rest(code, place + keyword.size());
    if (!rest.take("[") && !rest.take("{") && rest.take_word().empty()) continue;
    edits.push_back({place, keyword.size(), std::string("var").append(keyword.size() - 3, ' ')});
  }
  return edits;
}

std::vector<Edit> outermost_as_var(std::string_view keyword, const std::string& code) {
  std::vector<Edit> edits;
  std::size_t at = 0;
  int depth = 0;
  for (Edit& edit : as_var(keyword, code)) {
    for (; at < edit.place; ++at) {
      if (code[at] == '(' || code[at] == '{') ++depth;
      if (code[at] == ')' || code[at] == '}') --depth;
    }
    if (depth == 0) edits.push_back(std::move(edit));
  }
  return edits;
}

// With an escape in it, it is the same string but no directive.
std::vector<Edit> strict_directives(const Scanned& program) {
  const auto& [text, code] = program;
  std::vector<Edit> edits;
  for (const std::string_view directive : {"'use strict'", "\"use strict\""}) {
    for (std::size_t at = 0; (at = text.find(directive, at)) != std::string::npos; ++at) {
      if (code[at] == text[at]) edits.push_back({at + directive.find(' '), 1, "\\x20"});
    }
  }
  return edits;
}

}  // namespace sinew::js
