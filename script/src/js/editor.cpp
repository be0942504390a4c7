#include "js/editor.hpp"

#include <algorithm>

namespace sinew::js {
namespace {

/// A comment where it falls in code. In a string, a template, a regular expression or a line
/// comment it is a syntax error.
constexpr std::string_view kOnlyFitsCode = "/*\n@`@*/";

}  // namespace

Editor::Editor(Engine& engine, const Source& source)
    : engine_(engine), source_(source), original_(engine.compile(source.text(), source.file())) {}

// Most edits are good, so they are tried together and halved on failure.
void Editor::propose(std::span<const Edit> edits) {
  if (edits.empty() || bytes_parsed_ > kMostBytesToParse) return;
  if (parses(edited({edits.begin(), edits.end()}, kOnlyFitsCode))) {
    kept_.insert(kept_.end(), edits.begin(), edits.end());
  } else if (const std::size_t half = edits.size() / 2; half > 0) {
    propose(edits.subspan(half));
    propose(edits.first(half));
  }
}

// Whole statements lie before such a place. Only a line comment would also take a stray character.
bool Editor::is_at_top_level(std::size_t place) {
  if (bytes_parsed_ > kMostBytesToParse) return false;
  const std::string before = source_.text().substr(last_at_top_level_, place - last_at_top_level_);
  if (!parses(before) || parses(before + '@')) return false;
  last_at_top_level_ = place;
  return true;
}

Value Editor::compile() {
  if (kept_.empty()) return original_;
  return try_compile(edited(kept_, "")).value_or(original_);
}

std::string Editor::edited(std::vector<Edit> edits, std::string_view lead) const {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.length); });
  std::string text;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    text.append(source_.text(), copied, edit.place - copied).append(lead).append(edit.text);
    copied = edit.place + edit.length;
  }
  return text.append(source_.text(), copied);
}

std::optional<Value> Editor::try_compile(const std::string& text) {
  try {
    return engine_.compile(text, source_.file());
  } catch (const Thrown&) {
    engine_.take_exception();
    return std::nullopt;
  }
}

bool Editor::parses(const std::string& text) {
  bytes_parsed_ += text.size();
  return try_compile(text).has_value();
}

}  // namespace sinew::js
