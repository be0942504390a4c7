// Parses the configuration's numbers, pairs and commands, and the daemons' lines.
#include "trik/parsers.hpp"

#include <sinew/hal/text.hpp>
#include <utility>

namespace sinew::hal::trik {
namespace {

bool holds(std::string_view characters, char one) {
  return characters.find(one) != std::string_view::npos;
}

}  // namespace

std::optional<int> parse_integer(std::string_view text) noexcept {
  text = trim(text);
  const bool hex = take_prefix(text, "0x") || take_prefix(text, "0X");
  if ((hex || take_prefix(text, "+")) && text.starts_with('-')) return {};
  return parse_number<int>(text, hex ? 16 : 10);
}

std::optional<std::vector<std::pair<int, int>>> parse_pairs(std::string_view text) {
  std::vector<std::pair<int, int>> pairs;
  while (!(text = trim(text)).empty()) {
    if (!text.ends_with(')') || !take_prefix(text, "(")) return {};
    const std::optional<int> first = parse_integer(take_until(text, ';'));
    const std::optional<int> second = parse_integer(take_until(text, ')'));
    if (!first || !second) return {};
    pairs.emplace_back(*first, *second);
  }
  return pairs;
}

std::optional<std::vector<int>> parse_report(std::string_view line, std::string_view tag) {
  if (!take_prefix(line, tag)) return {};
  std::vector<int> numbers;
  while (!trim(line).empty()) {
    const std::optional<int> number = parse_integer(take_word(line));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::vector<std::string>> parse_command(std::string_view text) {
  text = trim(text);
  if (text.ends_with('&')) text.remove_suffix(1);
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char next : text) {
    if (quote == 0 && holds(kBlanks, next)) {
      in_word = false;
      continue;
    }
    if (holds(quote == 0 ? "|&;<>()$`\\*?" : quote == '"' ? "$`\\" : "", next)) return {};
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? holds("\"'", next) : next == quote) {
      quote = quote == 0 ? next : '\0';
    } else {
      words.back() += next;
    }
  }
  if (quote != 0 || words.empty()) return {};
  return words;
}

std::vector<std::string> LineSplitter::feed(std::string_view piece) {
  std::vector<std::string> lines;
  while (!piece.empty()) {
    const std::size_t size = piece.size();
    const std::string_view part = take_until(piece, '\n');
    overlong_ = overlong_ || line_.size() + part.size() > kLongestLine;
    if (!overlong_) line_ += part;
    if (part.size() == size) break;
    if (line_.ends_with('\r')) line_.pop_back();
    if (!std::exchange(overlong_, false)) lines.push_back(line_);
    line_.clear();
  }
  return lines;
}

}  // namespace sinew::hal::trik
