// The scanner behind code_of(). Its one hard part is a slash, which begins a regular expression
// where an operand is expected, and otherwise divides. The token before it nearly always tells
// which. After the tokens below it is *ambiguous*. The caller's SlashResolver then decides, or else
// the likelier reading is taken:
// - A `}` more likely ends a block than an object literal or a function.
// - `of`, `yield` and `await` are more likely an old program's variables than keywords.
// - A name that ends its line may end a statement too, as in `var x, y` or `break out`, but it is
//   more likely divided.
// - After `++` or `--` a slash is ambiguous if it would have been before them.
#include "js/source/scanner.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace sinew::js {
namespace {

constexpr std::array<std::string_view, 15> kBeforeOperand{
    "break", "case",       "continue", "debugger", "delete", "do",     "else", "extends",
    "in",    "instanceof", "new",      "return",   "throw",  "typeof", "void"};
constexpr std::array<std::string_view, 3> kKeywordsOrNames{"await", "of", "yield"};
constexpr std::array<std::string_view, 4> kBeforeLastName{"break", "continue", "let", "var"};
constexpr std::array<std::string_view, 4> kBeforeCondition{"for", "if", "while", "with"};

constexpr std::array<std::string_view, 3> kLineEnds{"\n", "\u2028", "\u2029"};
/// The language's spaces beyond ASCII. Text that is pasted from a web page is full of the first.
constexpr std::string_view kWideSpaces =
    "\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029"
    "\u202F\u205F\u3000\uFEFF";

template <std::size_t Size>
bool is_among(const std::array<std::string_view, Size>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

class Scanner {
 public:
  enum class Literals : std::uint8_t { blanked, kept };

  Scanner(std::string_view text, const SlashResolver& divides, Literals literals)
      : text_(text), divides_(divides), literals_(literals), code_(text) {}

  std::string scan() && {
    while (at_ < text_.size()) {
      if (const std::size_t length = space_length(); length > 0) {
        blank(length);
      } else if (is_next("//") || is_next("<!--") || (is_next("-->") && begins_line(at_)) ||
                 (at_ == 0 && is_next("#!"))) {
        while (at_ < text_.size() && !is_at_line_end()) blank(1);
      } else if (is_next("/*")) {
        blank(2);
        blank_through("*/");
      } else {
        take_token();
        last_end_ = at_;
      }
    }
    return std::move(code_);
  }

 private:
  enum class Bracket : std::uint8_t { plain, condition, substitution };

  [[nodiscard]] bool is_next(std::string_view token) const {
    return at_ < text_.size() && text_[at_] == token.front() &&
           text_.substr(at_).starts_with(token);
  }

  [[nodiscard]] bool is_at_line_end() const {
    return std::ranges::any_of(kLineEnds, [this](std::string_view end) { return is_next(end); });
  }

  /// Whether the token at `begin` is the first of its line.
  [[nodiscard]] bool begins_line(std::size_t begin) const {
    const std::string_view gap = text_.substr(last_end_, begin - last_end_);
    const auto is_in_gap = [gap](std::string_view end) { return gap.find(end) != gap.npos; };
    return last_end_ == 0 || std::ranges::any_of(kLineEnds, is_in_gap);
  }

  /// The bytes of the next character if that is a space, and else 0.
  [[nodiscard]] std::size_t space_length() const {
    const auto lead = static_cast<unsigned char>(text_[at_]);
    if (lead < 0xC0) return lead <= ' ' ? 1 : 0;
    const std::string_view character = text_.substr(at_, lead < 0xE0 ? 2 : 3);
    return kWideSpaces.find(character) != std::string_view::npos ? character.size() : 0;
  }

  [[nodiscard]] bool word_goes_on() const {
    return at_ < text_.size() && is_in_word(text_[at_]) && space_length() == 0;
  }

  void blank(std::size_t count) {
    for (const std::size_t end = std::min(at_ + count, text_.size()); at_ < end; ++at_) {
      if (code_[at_] != '\n') code_[at_] = ' ';
    }
  }

  void pass_literal(std::size_t count) {
    if (literals_ == Literals::blanked) return blank(count);
    at_ = std::min(at_ + count, text_.size());
  }

  void blank_through(std::string_view closer) {
    blank(std::min(text_.find(closer, at_), text_.size()) + closer.size() - at_);
  }

  /// Blanks up to one of `stops` that is not escaped, and gives that; 0 at the end of the text.
  char blank_until(std::string_view stops) {
    while (at_ < text_.size() && stops.find(text_[at_]) == std::string_view::npos) {
      pass_literal(text_[at_] == '\\' ? 2 : 1);
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  void take_token() {
    const std::size_t begin = at_++;
    const char first = text_[begin];
    const std::string_view word_before = std::exchange(word_, {});
    const bool is_property = std::exchange(after_dot_, first == '.');
    const bool was_ambiguous = std::exchange(is_ambiguous_, first == '}');
    if (is_in_word(first)) {
      while (word_goes_on()) ++at_;
      if (!is_property) word_ = text_.substr(begin, at_ - begin);
      if (word_before == "for" && word_ == "await") word_ = word_before;
      operand_is_due_ = is_among(kBeforeOperand, word_);
      is_ambiguous_ = is_among(kKeywordsOrNames, word_);
      may_be_last_name_ =
          is_among(kBeforeLastName, word_before) || text_.substr(0, last_end_).ends_with(',');
      take_point();
    } else if (first == '.' && is_next("..")) {
      at_ += 2;
      after_dot_ = false;
      operand_is_due_ = true;
    } else if (first == '(' || first == '{') {
      const bool is_condition = first == '(' && is_among(kBeforeCondition, word_before);
      open_.push_back(is_condition ? Bracket::condition : Bracket::plain);
      operand_is_due_ = true;
    } else if (first == ')') {
      operand_is_due_ = close() == Bracket::condition;
    } else if (first == '`' || (first == '}' && close() == Bracket::substitution)) {
      is_ambiguous_ = false;
      take_template();
    } else if (first == '"' || first == '\'') {
      blank_until(first == '"' ? "\"\n" : "'\n");
      end_literal();
    } else if (first == '/') {
      take_slash(was_ambiguous ||
                 (!word_before.empty() && may_be_last_name_ && begins_line(begin)));
    } else if ((first == '+' || first == '-' || first == '<') && is_next({&first, 1})) {
      ++at_;  // an operand is due after `++` if one was due before it, and `<<!--` is no comment
      operand_is_due_ |= first == '<' || begins_line(begin);
      is_ambiguous_ = was_ambiguous;
    } else {
      operand_is_due_ = first != ']' && first != '.';
    }
  }

  /// After a word: takes the decimal point that may end a whole number, as in `1.`, so that it is
  /// not mistaken for a property access.
  void take_point() {
    const bool is_whole_number =
        !word_.empty() && word_.find_first_not_of("0123456789") == word_.npos;
    if (!is_whole_number || !is_next(".")) return;
    const std::size_t point = at_++;
    if (!word_goes_on()) code_[point] = ' ';
    while (word_goes_on()) ++at_;
  }

  Bracket close() {
    if (open_.empty()) return Bracket::plain;
    const Bracket bracket = open_.back();
    open_.pop_back();
    return bracket;
  }

  void take_template() {
    while (blank_until("`$") == '$' && !is_next("${")) pass_literal(1);
    if (at_ == text_.size() || text_[at_] == '`') return end_literal();
    at_ += 2;
    open_.push_back(Bracket::substitution);
    operand_is_due_ = true;
  }

  void take_slash(bool is_ambiguous) {
    bool divides = !operand_is_due_;
    if (is_ambiguous) {
      const std::size_t next = text_.find_first_of("/\n", at_);
      if (next == std::string_view::npos || text_[next] == '\n') {
        divides = true;  // nothing could close a regular expression
      } else if (divides_) {
        divides = divides_(at_ - 1).value_or(divides);
      }
    }
    operand_is_due_ = true;
    if (divides) return;
    while (blank_until("/[\n") == '[') blank_until("]\n");
    end_literal();
  }

  void end_literal() {
    ++at_;
    operand_is_due_ = false;
  }

  const std::string_view text_;
  const SlashResolver& divides_;
  const Literals literals_;
  std::string code_;
  std::size_t at_ = 0;
  std::vector<Bracket> open_;
  // What the last token says of the next.
  /// The last token, if it was a word other than a property's name.
  std::string_view word_;
  /// Whether `word_` could be the last name of a statement, as in `var x`.
  bool may_be_last_name_ = false;
  bool after_dot_ = false;
  bool operand_is_due_ = true;
  /// Whether `operand_is_due_` is only the likelier reading.
  bool is_ambiguous_ = false;
  /// The offset just after the last token.
  std::size_t last_end_ = 0;
};

}  // namespace

bool is_in_word(char byte) noexcept {
  const auto code = static_cast<unsigned char>(byte);
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
         (code >= '0' && code <= '9') || code == '_' || code == '$' || code == '#' ||
         code == '\\' || code >= 0x80;
}

std::string code_of(std::string_view text, const SlashResolver& divides) {
  return Scanner(text, divides, Scanner::Literals::blanked).scan();
}

std::string without_comments(std::string_view text) {
  return Scanner(text, {}, Scanner::Literals::kept).scan();
}

}  // namespace sinew::js
