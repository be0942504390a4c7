// The tokens show where a statement may end, and the engine decides: it ends at the first such
// place up to which it compiles.
#include "source/thread_code.hpp"

#include <algorithm>

#include "source/cursor.hpp"
#include "source/guesses.hpp"

namespace sinew::js {
namespace {

bool declares_function(Cursor rest) {
  std::string_view word = rest.take_word();
  if (word == "async" && !rest.at_line_end()) word = rest.take_word();
  return word == "function";
}

bool is_closing_main(Cursor rest) {
  if (rest.take_word() != "main" || !rest.take("(") || !rest.take(")")) return false;
  while (rest.take(";")) {
  }
  return rest.at_end();
}

/// Whether a statement could end with `token`, which is in no brackets, and have `rest` after it.
bool may_end_statement(std::string_view token, const Cursor& rest, bool is_function) {
  const std::string_view next = rest.peek();
  if (is_one_of(next, {"else", "catch", "finally", "in", "instanceof"})) return false;
  if (token == ";" || (token == "}" && is_function)) return true;
  return is_word(next) && token != "," && (token == "}" || rest.at_line_end());
}

/// Moves `rest` to the next place at which a statement could end.
void take_to_possible_end(Cursor& rest, bool is_function) {
  for (int depth = 0; !rest.at_end();) {
    const std::string_view token = rest.take_token();
    if (is_one_of(token, {"(", "[", "{"})) ++depth;
    if (is_one_of(token, {")", "]", "}"})) --depth;
    if (depth == 0 && may_end_statement(token, rest, is_function)) return;
  }
}

class Splitter {
 public:
  Splitter(Engine& engine, const MarkedFile& file)
      : engine_(engine),
        file_(file),
        code_(file.program.code),
        head_(file.is_strict ? "'use strict';" : ";"),
        declarations_(head_) {
    for (const Edit& edit : file.edits) edits_.emplace(edit.place, edit);
  }

  ThreadCode split() && {
    std::vector<std::string> names = declared_names();
    made_.variables = make_vars_of("let", names);
    made_.constants = make_vars_of("const", names);
    for (Cursor rest(code_, 0); !rest.at_end() && !is_closing_main(rest);) take_statement(rest);
    for (const std::string& name : names) declarations_ += "var " + name + ';';
    made_.declarations = engine_.serialize(engine_.compile(declarations_, file_.name));
    return std::move(made_);
  }

 private:
  [[nodiscard]] std::string text_of(std::size_t begin, std::size_t end) const {
    std::vector<Edit> edits;
    for (auto at = edits_.lower_bound(begin); at != edits_.lower_bound(end); ++at) {
      edits.emplace_back(at->second).place -= begin;
    }
    return edited(std::string_view(file_.program.text).substr(begin, end - begin), edits);
  }

  std::vector<std::string> declared_names() {
    return engine_.names_declared_by(text_of(0, code_.size()));
  }

  /// Gives the names that this adds to `names`.
  std::vector<std::string> make_vars_of(std::string_view keyword, std::vector<std::string>& names) {
    const std::size_t before = edits_.size();
    for (const Edit& edit : outermost_as_var(keyword, file_.program.code)) {
      if (!edits_.contains(edit.place)) edits_.emplace(edit.place, edit);
    }
    std::vector<std::string> added;
    if (edits_.size() == before) return added;
    const std::vector<std::string> old_names = std::exchange(names, declared_names());
    std::ranges::set_difference(names, old_names, std::back_inserter(added));
    return added;
  }

  /// For places in ascending order.
  int line_at(std::size_t place) {
    const std::size_t from = std::exchange(counted_to_, place);
    return line_ += static_cast<int>(std::ranges::count(code_.substr(from, place - from), '\n'));
  }

  // Past the bound on parsing, the rest of the file counts as one statement.
  void take_statement(Cursor& rest) {
    const std::size_t begin = rest.next();
    const int first_line = line_at(begin);
    bool is_function = declares_function(rest);
    std::optional<Value> compiled;
    std::string text;
    while (!compiled) {
      take_to_possible_end(rest, is_function);
      if (bytes_parsed_ > kMostBytesToParse) {
        rest = Cursor(code_, code_.size());
        is_function = false;
      }
      text = text_of(begin, rest.place());
      // Only the lines of functions are ever reported, and line ends take time to parse.
      const bool needs_line = !is_function && text.find_first_of("{>") != std::string::npos;
      const auto lines = static_cast<std::size_t>(needs_line ? first_line - 1 : 0);
      const std::string script = head_ + std::string(lines, '\n') + text;
      bytes_parsed_ += script.size();
      compiled = rest.at_end() ? engine_.compile(script, file_.name)
                               : engine_.try_compile(script, file_.name);
    }
    const int last_line = line_at(rest.place());
    if (is_function) {
      declarations_.append(static_cast<std::size_t>(first_line - declarations_line_), '\n') += text;
      declarations_line_ = last_line;
      return;
    }
    made_.statements.push_back({engine_.serialize(*compiled), first_line, last_line,
                                constants_in(code_.substr(begin, rest.place() - begin))});
  }

  [[nodiscard]] std::vector<std::string> constants_in(std::string_view statement) const {
    std::vector<std::string> found;
    Cursor rest(statement, 0);
    if (rest.take_word() != "const") return found;
    while (!rest.at_end()) {
      const std::string_view token = rest.take_token();
      if (std::ranges::binary_search(made_.constants, token, std::less<>())) {
        found.emplace_back(token);
      }
    }
    return found;
  }

  Engine& engine_;
  const MarkedFile& file_;
  const std::string_view code_;
  const std::string head_;  // of each script
  std::multimap<std::size_t, Edit> edits_;
  std::size_t bytes_parsed_ = 0;
  std::size_t counted_to_ = 0;
  int line_ = 1;  // there
  std::string declarations_;
  int declarations_line_ = 1;  // at their end
  ThreadCode made_;
};

}  // namespace

ThreadCode ThreadCode::of(Engine& engine, const MarkedFile& file) {
  return Splitter(engine, file).split();
}

}  // namespace sinew::js
