// The one hard part is a slash, which begins a regular expression where an operand is due and
// otherwise divides. The token before it tells which, but for a `}`. That is taken to end a block,
// since no program has a use for dividing an object literal or a function.
#include "source/scanner.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace sinew::js {
namespace {

/// `of`, `yield` and `await` are left out: an old program may divide variables of those names, and
/// a new one has no use for a regular expression there.
constexpr std::array<std::string_view, 11> kBeforeOperand{
    "case", "delete", "do", "else", "in", "instanceof", "new", "return", "throw", "typeof", "void"};
constexpr std::array<std::string_view, 4> kBeforeCondition{"for", "if", "while", "with"};

template <std::size_t Size>
bool is_among(const std::array<std::string_view, Size>& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), code_(text) {}

  std::string scan() && {
    while (at_ < text_.size()) {
      if (static_cast<unsigned char>(text_[at_]) <= ' ') {
        ++at_;
      } else if (is_next("//") || is_next("<!--")) {
        blank_through("\n");
      } else if (is_next("/*")) {
        blank(2);
        blank_through("*/");
      } else {
        take_token();
      }
    }
    return std::move(code_);
  }

 private:
  enum class Bracket : std::uint8_t { plain, condition, substitution };

  [[nodiscard]] bool is_next(std::string_view token) const {
    return text_[at_] == token.front() && text_.substr(at_).starts_with(token);
  }

  void blank(std::size_t count) {
    for (const std::size_t end = std::min(at_ + count, text_.size()); at_ < end; ++at_) {
      if (code_[at_] != '\n') code_[at_] = ' ';
    }
  }

  void blank_through(std::string_view closer) {
    blank(std::min(text_.find(closer, at_), text_.size()) + closer.size() - at_);
  }

  /// Blanks up to one of `stops` that is not escaped, and gives that; 0 at the end of the text.
  char blank_until(std::string_view stops) {
    while (at_ < text_.size() && stops.find(text_[at_]) == std::string_view::npos) {
      blank(text_[at_] == '\\' ? 2 : 1);
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  void take_token() {
    const std::size_t begin = at_++;
    const char first = text_[begin];
    const std::string_view word_before = std::exchange(word_, {});
    const bool is_property = std::exchange(after_dot_, first == '.');
    if (is_in_word(first)) {
      while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
      if (!is_property) word_ = text_.substr(begin, at_ - begin);
      operand_is_due_ = is_among(kBeforeOperand, word_);
    } else if (first == '(' || first == '{') {
      const bool is_condition = first == '(' && is_among(kBeforeCondition, word_before);
      open_.push_back(is_condition ? Bracket::condition : Bracket::plain);
      operand_is_due_ = true;
    } else if (first == ')') {
      operand_is_due_ = close() == Bracket::condition;
    } else if (first == '`' || (first == '}' && close() == Bracket::substitution)) {
      take_template();
    } else if (first == '"' || first == '\'') {
      blank_until(first == '"' ? "\"\n" : "'\n");
      end_literal();
    } else if (first == '/' && operand_is_due_) {
      take_pattern();
    } else if ((first == '+' || first == '-') && text_.substr(at_).starts_with(first)) {
      ++at_;  // an operand is due after `++` if one was due before it
    } else {
      operand_is_due_ = first != ']' && first != '.';
    }
  }

  Bracket close() {
    if (open_.empty()) return Bracket::plain;
    const Bracket bracket = open_.back();
    open_.pop_back();
    return bracket;
  }

  void take_template() {
    while (blank_until("`$") == '$' && !is_next("${")) blank(1);
    if (at_ == text_.size() || text_[at_] == '`') return end_literal();
    at_ += 2;
    open_.push_back(Bracket::substitution);
    operand_is_due_ = true;
  }

  void take_pattern() {
    while (blank_until("/[\n") == '[') blank_until("]\n");
    end_literal();
  }

  void end_literal() {
    ++at_;
    operand_is_due_ = false;
  }

  const std::string_view text_;
  std::string code_;
  std::size_t at_ = 0;
  std::vector<Bracket> open_;
  // What the last token says of the next.
  std::string_view word_;  // empty unless it was one, and no property
  bool after_dot_ = false;
  bool operand_is_due_ = true;
};

}  // namespace

bool is_in_word(char byte) noexcept {
  const auto code = static_cast<unsigned char>(byte);
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
         (code >= '0' && code <= '9') || code == '_' || code == '$' || code >= 0x80;
}

std::string code_of(std::string_view text) { return Scanner(text).scan(); }

}  // namespace sinew::js
