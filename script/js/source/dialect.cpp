// Looks for syntax that TRIK's engine lacks. Only what is certainly newer syntax counts, since an
// old program must never lose its leniency.
#include "js/source/dialect.hpp"

#include "js/source/cursor.hpp"

namespace sinew::js {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_use_strict_at(const Scanned& program, std::size_t place) {
  const std::string_view text = std::string_view(program.text).substr(place);
  return (text.starts_with("'use strict'") || text.starts_with("\"use strict\"")) &&
         program.code[place] == text.front();
}

/// Whether a word is a binary or octal number, a number with separators, or a big integer.
bool is_newer_number(std::string_view word) {
  return is_digit(word.front()) &&
         (word.ends_with('n') || word.find('_') != std::string_view::npos ||
          is_one_of(word.substr(0, 2), {"0b", "0B", "0o", "0O"}));
}

/// Whether `rest`, which is at a member of an object literal, has one of the old forms: `key:`,
/// `get key(` or `set key(`.
bool is_old_member(Cursor rest) {
  if (rest.take("}")) return true;
  const std::string_view key = rest.take_token();
  if (is_one_of(key, {"get", "set"}) && !is_one_of(rest.peek(), {"(", "[", ",", "}"})) return true;
  if (is_one_of(key, {"'", "\""})) rest.take_token();
  return (!key.empty() && is_digit(key.front())) || key == "." || rest.take(":");
}

class SyntaxDetector {
 public:
  explicit SyntaxDetector(std::string_view code) noexcept : code_(code), rest_(code, 0) {}

  bool finds_newer_syntax() {
    for (const char* const sign : {"`", "#", "=>", "...", "**", "??", "||=", "&&="}) {
      if (code_.find(sign) != std::string_view::npos) return true;
    }
    while (!rest_.at_end()) {
      const std::string_view token = rest_.take_token();
      if (is_word(token) ? is_newer_word(token) : is_newer_sign(token.front())) return true;
      before_last_ = last_;
      last_ = is_word(token) && last_ == "." ? kProperty : token;
    }
    return false;
  }

 private:
  enum class Bracket : std::uint8_t { other, parameters, loop_head, object, array };
  /// Stands for the name of a property, which is no keyword whatever it is.
  static constexpr std::string_view kProperty = "property";

  [[nodiscard]] bool is_in(Bracket kind) const { return !open_.empty() && open_.back() == kind; }

  /// Whether the last token must be followed by an operand, and by no statement.
  [[nodiscard]] bool operand_is_due() const {
    return is_one_of(last_, {"=", "(", "[", ",", "?", "|", "&"}) ||
           (last_ == ":" && is_in(Bracket::object)) || (last_ == "return" && !began_line_);
  }

  bool is_newer_word(std::string_view word) {
    began_line_ = rest_.at_line_end();
    const std::string_view next = rest_.peek();
    if (last_ == "." || next == ":") return false;
    const bool name_follows = is_word(next) && !is_one_of(next, {"in", "instanceof"});
    if (is_one_of(word, {"let", "async"})) {
      return !began_line_ && (name_follows || (word == "let" && is_one_of(next, {"[", "{"})));
    }
    if (word == "of") {
      const bool follows_name = is_word(last_) && !is_one_of(last_, {"var", "in", "typeof", "new"});
      return is_in(Bracket::loop_head) && (follows_name || is_one_of(last_, {"]", "}"}));
    }
    return is_newer_number(word) || is_one_of(word, {"class", "super", "import"}) ||
           (is_one_of(word, {"var", "const"}) && is_one_of(next, {"[", "{"})) ||
           (word == "function" && next == "*") || (word == "catch" && next == "{") ||
           (word == "new" && next == ".");
  }

  bool is_newer_sign(char sign) {
    if (is_in(Bracket::parameters) && sign != ',' && sign != ')') return true;
    if (sign == '(' || sign == '[' || sign == '{') open_.push_back(bracket_for(sign));
    if ((sign == '{' || sign == ',') && is_in(Bracket::object)) return !is_old_member(rest_);
    if (sign == ',') return rest_.peek() == ")";
    if (sign == '?') return code_.substr(rest_.place()).starts_with('.') && !is_fraction_next();
    if (open_.empty() || (sign != ')' && sign != ']' && sign != '}')) return false;
    const bool is_literal = is_in(Bracket::object) || is_in(Bracket::array);
    open_.pop_back();
    return is_literal && rest_.peek() == "=" && !Cursor(rest_).take("==");  // destructuring
  }

  [[nodiscard]] bool is_fraction_next() const {
    return rest_.place() + 1 < code_.size() && is_digit(code_[rest_.place() + 1]);
  }

  [[nodiscard]] Bracket bracket_for(char sign) const {
    if (sign == '{') return operand_is_due() ? Bracket::object : Bracket::other;
    if (sign == '[') {
      const bool is_literal = operand_is_due() || is_one_of(last_, {"", ";", "{"});
      return is_literal ? Bracket::array : Bracket::other;
    }
    if (last_ == "for") return Bracket::loop_head;
    const bool is_function = last_ == "function" || (before_last_ == "function" && is_word(last_));
    return is_function || last_ == "catch" ? Bracket::parameters : Bracket::other;
  }

  std::string_view code_;
  Cursor rest_;
  /// The brackets that are open, innermost last.
  std::vector<Bracket> open_;
  std::string_view last_;
  std::string_view before_last_;
  /// Whether the token after the last word is the first of its line.
  bool began_line_ = false;
};

}  // namespace

bool uses_newer_syntax(std::string_view code) { return SyntaxDetector(code).finds_newer_syntax(); }

// After an empty statement a string is no directive.
std::vector<Edit> without_strict_mode(const Scanned& program) {
  std::vector<Edit> edits;
  const std::string& code = program.code;
  for (std::size_t at = 0; (at = program.text.find("use strict", at + 1)) != std::string::npos;) {
    const std::size_t quote = at - 1;
    if (!is_use_strict_at(program, quote)) continue;
    const std::size_t last =
        std::string_view(code).substr(0, quote).find_last_not_of(Cursor::kSpace);
    if (last == std::string::npos || is_one_of({&code[last], 1}, {"{", ";", "'", "\""})) {
      edits.push_back({quote, 0, ";"});
    }
  }
  return edits;
}

bool opens_with_use_strict(const Scanned& program) {
  Cursor rest(program.code, 0);
  for (std::size_t place = rest.next(); rest.take_directive(); place = rest.next()) {
    if (is_use_strict_at(program, place)) return true;
  }
  return false;
}

}  // namespace sinew::js
