#include "js/editor.hpp"

#include <algorithm>

namespace sinew::js {
namespace {

/// A comment where it falls in code. In a string, a template, a regular expression or a line
/// comment it is a syntax error.
constexpr std::string_view kOnlyFitsCode = "/*\n@`@*/";

void sort(std::vector<Edit>& edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.length); });
}

}  // namespace

std::string edited(std::string_view text, std::vector<Edit> edits, std::string_view lead) {
  sort(edits);
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result.append(text, copied, edit.place - copied).append(lead).append(edit.text);
    copied = edit.place + edit.length;
  }
  return result.append(text, copied);
}

// Most edits are good, so they are tried together and halved on failure.
void Editor::sift(std::span<const Edit> edits, std::vector<Edit>& kept) {
  if (edits.empty() || bytes_parsed_ > kMostBytesToParse) return;
  if (parses(edited(text_, {edits.begin(), edits.end()}, kOnlyFitsCode))) {
    kept.insert(kept.end(), edits.begin(), edits.end());
  } else if (const std::size_t half = edits.size() / 2; half > 0) {
    sift(edits.subspan(half), kept);
    sift(edits.first(half), kept);
  }
}

// Whole statements lie before such a place. Only a line comment would also take a stray character.
std::vector<Edit> Editor::at_top_level(std::vector<Edit> edits) {
  sort(edits);
  std::vector<Edit> kept;
  for (Edit& edit : edits) {
    if (bytes_parsed_ > kMostBytesToParse) break;
    const std::size_t from = kept.empty() ? 0 : kept.back().place;
    const std::string before(text_.substr(from, edit.place - from));
    if (parses(before) && !parses(before + '@')) kept.push_back(std::move(edit));
  }
  return kept;
}

bool Editor::parses(const std::string& text) {
  bytes_parsed_ += text.size();
  return engine_.try_compile(text, Engine::kOwnFile).has_value();
}

}  // namespace sinew::js
