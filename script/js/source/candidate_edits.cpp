// Searches a program's code for `main`, `throw`, `let` and `const`, and proposes edits there.
#include "js/source/candidate_edits.hpp"

#include <algorithm>

#include "js/source/cursor.hpp"
#include "js/source/instrumentation.hpp"

namespace sinew::js {
namespace {

constexpr std::string_view kMain = "main";

/// Whether the code before `place` ends with `end`, apart from white space.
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

/// Whether a parameter list is next, with a body on the same line, as after a method's name.
/// compile_edited() would drop such a candidate anyway, but at the cost of dozens of parses of a
/// long file.
bool names_a_method(const std::string& code, Cursor rest) {
  if (!Cursor(rest).take("(")) return false;
  rest.take_parameters();
  return next_on_line(code, rest.place()) == '{';
}

std::string hook_call(const char* hook, const std::string& argument) {
  return std::string(kHookOwner) + hook + '(' + argument + ')';
}

/// Instruments the body of the function whose parameters `rest` is at. Returns false if no function
/// is there.
bool instrument_body(Cursor rest, std::vector<Edit>& edits) {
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
  std::vector<Edit> edits;
  /// The other names whose values are assigned to this name, as `f` is in `main = f`.
  std::vector<std::string_view> aliases;
  bool are_all_instrumented = true;
};

/// Instruments the functions that are declared as `name` or assigned to it.
Definitions instrument_definitions(std::string_view name, const std::string& code) {
  Definitions found;
  for (const std::size_t place : places_of(name, code)) {
    Cursor rest(code, place + name.size());
    if (follows("function", code, place)) instrument_body(rest, found.edits);
    if (!rest.take("=") || rest.take("=")) continue;
    std::string_view word = rest.take_word();
    if (word == "async") word = rest.take_word();
    if (word == "function") rest.take_word();
    if (word == "function" || word.empty() || Cursor(rest).take("=>")) {
      found.are_all_instrumented &= instrument_body(rest, found.edits);
    } else {
      found.are_all_instrumented = false;
      if (!rest.take("(") && !rest.take(".")) found.aliases.push_back(word);
    }
  }
  return found;
}

// The hook is added as an argument that spreads to nothing, which leaves the call as it was, `this`
// included.
void instrument_calls(const std::string& code, std::vector<Edit>& edits) {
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

std::vector<Edit> main_edits(const std::string& code) {
  Definitions main = instrument_definitions(kMain, code);
  if (main.are_all_instrumented && !main.edits.empty()) return std::move(main.edits);
  if (!main.aliases.empty() && main.aliases.back() != kMain) {
    const std::vector<Edit> more = instrument_definitions(main.aliases.back(), code).edits;
    main.edits.insert(main.edits.end(), more.begin(), more.end());
  }
  instrument_calls(code, main.edits);
  return std::move(main.edits);
}

std::vector<Edit> throw_edits(const std::string& code) {
  constexpr std::string_view kThrow = "throw";
  const std::string hook = hook_call(kThrowHook, "") + '.' + kThrownProperty + " =";
  std::vector<Edit> edits;
  for (const std::size_t place : places_of(kThrow, code)) {
    const Cursor rest(code, place + kThrow.size());
    if (names_a_method(code, rest) || makes_standard_error(rest)) continue;
    // Before a colon `throw` is a property's name. At a line's end it is a syntax error, which the
    // edit would hide.
    if (rest.peek() != ":" && !rest.at_line_end()) edits.push_back({rest.place(), 0, hook});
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

bool uses_main(const std::string& code) {
  return std::ranges::any_of(places_of(kMain, code), [&](std::size_t place) {
    const Cursor rest(code, place + kMain.size());
    return !follows("function", code, place) && !is_one_of(rest.peek(), {"=", ":"});
  });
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
