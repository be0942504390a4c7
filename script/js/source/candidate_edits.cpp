#include "js/source/candidate_edits.hpp"

#include <algorithm>

#include "js/source/cursor.hpp"
#include "js/source/instrumentation.hpp"

namespace sinew::js {
namespace {

constexpr std::string_view kMain = "main";

/// Whether `end` is what comes before `place`, but for space.
bool follows(std::string_view end, std::string_view code, std::size_t place) {
  const std::string_view before = code.substr(0, place);
  return before.substr(0, before.find_last_not_of(Cursor::kSpace) + 1).ends_with(end);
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

/// Whether parameters are next, and a body on their line, as after a method's name. Such a guess
/// could be left to compile_edited(), but would cost dozens of parses of a long file.
bool names_a_method(const std::string& code, Cursor rest) {
  if (!Cursor(rest).take("(")) return false;
  rest.take_parameters();
  return next_on_line(code, rest.place()) == '{';
}

std::string hook_call(const char* hook, const std::string& argument) {
  return std::string(kHookOwner) + hook + '(' + argument + ')';
}

/// `rest` is at the function's parameters. False if it is at none.
bool mark_body(Cursor rest, std::vector<Edit>& edits) {
  const bool has_parameters = Cursor(rest).take("(");
  rest.take_parameters();
  const bool arrow = rest.take("=>");
  const bool block = rest.take("{");
  if (!arrow && (!block || !has_parameters)) return false;
  while (block && rest.take_directive()) {
  }
  if (!edits.empty() && edits.back().place == rest.place()) return true;  // main = function main()
  const std::string call = hook_call(kEntryHook, std::to_string(rest.place()));
  edits.push_back({rest.place(), 0, block ? ';' + call + ';' : call + " ||"});
  return true;
}

struct Definitions {
  std::vector<Edit> marks;
  /// The other names that are assigned to the name.
  std::vector<std::string_view> aliases;
  bool are_all_marked = true;
};

/// Marks the functions that are declared as `name` or assigned to it.
Definitions mark_definitions(std::string_view name, const std::string& code) {
  Definitions found;
  for (const std::size_t place : places_of(name, code)) {
    Cursor rest(code, place + name.size());
    if (follows("function", code, place)) mark_body(rest, found.marks);
    if (!rest.take("=") || rest.take("=")) continue;
    std::string_view word = rest.take_word();
    if (word == "async") word = rest.take_word();
    if (word == "function") rest.take_word();
    if (word == "function" || word.empty() || Cursor(rest).take("=>")) {
      found.are_all_marked &= mark_body(rest, found.marks);
    } else {
      found.are_all_marked = false;
      if (!rest.take("(") && !rest.take(".")) found.aliases.push_back(word);
    }
  }
  return found;
}

// An argument that spreads to nothing leaves the call as it was, `this` included.
void mark_calls(const std::string& code, std::vector<Edit>& edits) {
  for (const std::size_t place : places_of(kMain, code)) {
    Cursor rest(code, place + kMain.size());
    if (names_a_method(code, rest) || follows("function", code, place)) continue;
    if (rest.take("(") || rest.take(".call(") || rest.take(".apply(")) {
      edits.push_back({rest.place(), 0, "..." + hook_call(kMainHook, "main") + ','});
    }
  }
}

bool makes_standard_error(Cursor rest) {
  std::string_view name = rest.take_word();
  if (name == "new") name = rest.take_word();
  return is_one_of(name, {"Error", "RangeError", "ReferenceError", "SyntaxError", "TypeError"}) &&
         rest.take("(");
}

}  // namespace

std::vector<Edit> main_marks(const std::string& code) {
  Definitions main = mark_definitions(kMain, code);
  if (main.are_all_marked && !main.marks.empty()) return std::move(main.marks);
  if (!main.aliases.empty() && main.aliases.back() != kMain) {
    const std::vector<Edit> more = mark_definitions(main.aliases.back(), code).marks;
    main.marks.insert(main.marks.end(), more.begin(), more.end());
  }
  mark_calls(code, main.marks);
  return std::move(main.marks);
}

std::vector<Edit> throws(const std::string& code) {
  constexpr std::string_view kThrow = "throw";
  const std::string mark = hook_call(kThrowHook, "") + '.' + kThrownProperty + " =";
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kThrow, code)) {
    const Cursor rest(code, place + kThrow.size());
    if (names_a_method(code, rest) || makes_standard_error(rest)) continue;
    // One is a property's name, and the other a syntax error that the mark would hide.
    if (rest.peek() != ":" && !rest.at_line_end()) edits.push_back({rest.place(), 0, mark});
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
    edits.push_back({place, keyword.size(), "var"});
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
    // In an old program `let` may be a name.
    const std::size_t last = std::string_view(code).substr(0, at).find_last_not_of(' ');
    const bool begins_statement =
        last == std::string::npos || is_one_of({&code[last], 1}, {"\n", ";", "}", ")"});
    if (depth == 0 && begins_statement) edits.push_back(std::move(edit));
  }
  return edits;
}

}  // namespace sinew::js
