// Splits a file's top level into statements. The tokens show where a statement may end, and the
// engine decides: a statement ends at the first such place up to which it compiles.
#include "js/source/thread_code.hpp"

#include <algorithm>
#include <set>

#include "js/source/candidate_edits.hpp"
#include "js/source/cursor.hpp"

namespace sinew::js {
namespace {

/// 1 for an opening bracket, and -1 for a closing one.
int nesting_of(std::string_view token) {
  const char sign = token.empty() ? ' ' : token.front();
  if (sign == '(' || sign == '[' || sign == '{') return 1;
  return sign == ')' || sign == ']' || sign == '}' ? -1 : 0;
}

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
  if (token == "}" && is_function) return true;
  if (is_one_of(next, {"else", "catch", "finally", "in", "instanceof"})) return false;
  if (token == ";") return true;
  return is_word(next) && token != "," && (token == "}" || rest.at_line_end());
}

/// Moves `rest` to the next place at which a statement could end.
void take_to_possible_end(Cursor& rest, bool is_function) {
  for (int depth = 0; !rest.at_end();) {
    const std::string_view token = rest.take_token();
    depth += nesting_of(token);
    if (depth == 0 && may_end_statement(token, rest, is_function)) return;
  }
}

/// `rest` is just after the keyword.
void take_function(Cursor& rest) {
  rest.take("*");
  rest.take_word();
  rest.take_parameters();
  for (int depth = 0; !rest.at_end();) {
    depth += nesting_of(rest.take_token());
    if (depth == 0) return;
  }
}

/// Whether this is a whole declaration that reads no variable and makes no call, such as
/// `var a = [1], f = function () {};`. It cannot go differently in another thread.
bool is_constant_declaration(std::string_view statement) {
  Cursor rest(statement, 0);
  if (!statement.ends_with(';') || !is_one_of(rest.take_word(), {"var", "let", "const"})) {
    return false;
  }
  int depth = 0;
  for (bool declares = true; !rest.at_end();) {
    const std::string_view token = rest.take_token();
    if (token == "function") {
      take_function(rest);
    } else if (is_word(token)) {
      const bool is_literal = (token[0] >= '0' && token[0] <= '9') ||
                              is_one_of(token, {"true", "false", "null"}) || rest.peek() == ":";
      if (!declares && !is_literal) return false;
    } else if (is_one_of(token, {"(", "`", "?"})) {
      return false;
    }
    depth += nesting_of(token);
    declares = depth == 0 && token == ",";
  }
  return true;
}

class Splitter {
 public:
  Splitter(Engine& engine, const InstrumentedFile& file)
      : engine_(engine),
        file_(file),
        code_(file.program.code),
        rest_(code_, 0),
        head_(file.is_strict ? "'use strict';" : ";"),
        declarations_(head_) {
    for (const Edit& edit : file.edits) edits_.emplace(edit.place, edit);
    for (const char* const keyword : {"let", "const"}) {
      for (const Edit& edit : outermost_as_var(keyword, file.program.code)) {
        if (edits_.contains(edit.place)) continue;
        edits_.emplace(edit.place, edit);
        lexical_.insert(edit.place);
      }
    }
  }

  ThreadCode split() && {
    while (!rest_.at_end() && !is_closing_main(rest_)) {
      declares_function(rest_) ? take_function_declaration() : take_statement();
    }
    // The other variables need no declaration: they are copied from the starting thread.
    for (const std::string& name : engine_.variables_with_functions()) {
      declarations_ += "var " + name + ';';
    }
    result_.declarations = engine_.serialize(engine_.compile(declarations_, file_.name));
    if (!lets_.empty()) result_.variables = engine_.names_declared_by(lets_);
    if (!consts_.empty()) result_.constants = engine_.names_declared_by(consts_);
    for (ThreadCode::Statement& statement : result_.statements) {
      std::erase_if(statement.constants, [this](const std::string& name) {
        return !std::ranges::binary_search(result_.constants, name);
      });
    }
    return std::move(result_);
  }

 private:
  /// The code from `begin` to the cursor. text_from() gives the same part of the edited text.
  [[nodiscard]] std::string_view code_from(std::size_t begin) const {
    return code_.substr(begin, rest_.place() - begin);
  }
  [[nodiscard]] std::string text_from(std::size_t begin) const {
    std::vector<Edit> edits;
    const auto end = edits_.lower_bound(rest_.place());
    for (auto at = edits_.lower_bound(begin); at != end; ++at) {
      edits.emplace_back(at->second).place -= begin;
    }
    return edited(std::string_view(file_.program.text).substr(begin, rest_.place() - begin), edits);
  }

  /// The line of a place. It counts on from the previous call, so places must come in ascending
  /// order.
  int line_at(std::size_t place) {
    const std::size_t from = std::exchange(counted_to_, place);
    return line_ += static_cast<int>(std::ranges::count(code_.substr(from, place - from), '\n'));
  }

  void take_function_declaration() {
    const std::size_t begin = rest_.next();
    declarations_.append(static_cast<std::size_t>(line_at(begin) - declarations_line_), '\n');
    take_to_possible_end(rest_, true);
    declarations_ += text_from(begin);
    declarations_line_ = line_at(rest_.place());
  }

  // Each separately compiled script costs every new thread some time. So constant declarations,
  // which cannot fail, are compiled together with the statement after them.
  void take_statement() {
    ThreadCode::Statement statement{};
    const std::size_t begin = rest_.next();
    const auto lines_before = static_cast<std::size_t>(line_at(begin) - 1);
    std::size_t last = begin;  // where the last statement of the script begins
    take_to_possible_end(rest_, false);
    while (is_constant_declaration(code_from(last)) && !rest_.at_end() &&
           !declares_function(rest_) && !is_closing_main(rest_)) {
      note_lexical(last, statement);
      last = rest_.next();
      take_to_possible_end(rest_, false);
    }
    statement.first_line = line_at(last);
    statement.bytecode = engine_.serialize(compile_to_an_end(begin, lines_before));
    statement.last_line = line_at(rest_.place());
    note_lexical(last, statement);
    result_.statements.push_back(std::move(statement));
  }

  // Once kMaxBytesToParse is spent, the rest of the file counts as one statement.
  Value compile_to_an_end(std::size_t begin, std::size_t lines_before) {
    for (;; take_to_possible_end(rest_, false)) {
      if (bytes_parsed_ > kMaxBytesToParse) rest_ = Cursor(code_, code_.size());
      const std::string text = text_from(begin);

      const bool may_hold_function = text.find_first_of("{>") != std::string::npos;
      const std::string script =
          head_ + std::string(may_hold_function ? lines_before : 0, '\n') + text;
      bytes_parsed_ += script.size();
      if (rest_.at_end()) return engine_.compile(script, file_.name);
      if (std::optional<Value> code = engine_.try_compile(script, file_.name)) return *code;
    }
  }

  /// Records the statement at `begin` if it is a top-level `let` or `const`.
  void note_lexical(std::size_t begin, ThreadCode::Statement& statement) {
    if (!lexical_.contains(begin)) return;
    Cursor words(code_from(begin), 0);
    const bool is_constant = words.take_word() == "const";
    (is_constant ? consts_ : lets_) += text_from(begin) + "\n;";
    while (is_constant && !words.at_end()) {
      const std::string_view token = words.take_token();
      if (is_word(token) && is_one_of(words.peek(), {"=", ",", "]", "}"})) {
        statement.constants.emplace_back(token);
      }
    }
  }

  Engine& engine_;
  const InstrumentedFile& file_;
  const std::string_view code_;
  Cursor rest_;
  /// What each script begins with, to make it strict or to keep it from being so.
  const std::string head_;
  std::multimap<std::size_t, Edit> edits_;
  /// The places of the edits that turn a `let` or a `const` into a `var`.
  std::set<std::size_t> lexical_;
  std::size_t bytes_parsed_ = 0;
  /// The place up to which line_at() has counted, and the line there.
  std::size_t counted_to_ = 0;
  int line_ = 1;
  std::string declarations_;
  int declarations_line_ = 1;  // the line at the end of `declarations_`
  // The text of the top level's `let` statements, and of its `const` statements.
  std::string lets_;
  std::string consts_;
  ThreadCode result_;
};

}  // namespace

ThreadCode ThreadCode::of(Engine& engine, const InstrumentedFile& file) {
  return Splitter(engine, file).split();
}

}  // namespace sinew::js
