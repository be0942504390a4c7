#include "source/editor.hpp"

#include <algorithm>

#include "source/scanner.hpp"

namespace sinew::js {
namespace {

/// Asks the engine about versions of one text.
class Trials {
 public:
  Trials(Engine& engine, std::string_view text) noexcept : engine_(engine), text_(text) {}

  /// Nothing once too much has been asked.
  std::optional<bool> is_valid_with(std::vector<Edit> edits) {
    if (bytes_parsed_ > kMostBytesToParse) return std::nullopt;
    bytes_parsed_ += text_.size();
    return engine_.try_compile(edited(text_, std::move(edits)), Engine::kOwnFile).has_value();
  }

 private:
  /// A few seconds of parsing, and hundreds of times the largest programs that people write.
  static constexpr std::size_t kMostBytesToParse = std::size_t{64} << 20;

  Engine& engine_;
  std::string_view text_;
  std::size_t bytes_parsed_ = 0;
};

/// Leaves out the edits that spoil a valid program, as one to a method named `throw` does, and
/// those that it cannot try. Most are good, so they are tried together and halved on failure.
void sift(Trials& trials, std::span<const Edit> edits, std::vector<Edit>& kept) {
  if (edits.empty()) return;
  const std::optional<bool> is_valid = trials.is_valid_with({edits.begin(), edits.end()});
  if (!is_valid) return;
  if (*is_valid) {
    kept.insert(kept.end(), edits.begin(), edits.end());
  } else if (const std::size_t half = edits.size() / 2; half > 0) {
    sift(trials, edits.first(half), kept);
    sift(trials, edits.subspan(half), kept);
  }
}

}  // namespace

std::string edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.length); });
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result.append(text, copied, edit.place - copied).append(edit.text);
    copied = edit.place + edit.length;
  }
  return result.append(text, copied);
}

// A `%` is valid wherever a division is, and can begin no operand.
Scanned Scanned::of(Engine& engine, std::string text) {
  Trials trials(engine, text);
  std::optional<bool> is_valid;
  std::string code = code_of(text, [&](std::size_t slash) {
    if (!is_valid) is_valid = trials.is_valid_with({});
    return is_valid == true ? trials.is_valid_with({{slash, 1, "%"}}) : std::nullopt;
  });
  return {std::move(text), std::move(code)};
}

Value compile_edited(Engine& engine, const std::string& text, std::vector<Edit>& edits,
                     const std::string& file) {
  if (std::optional<Value> code = engine.try_compile(edited(text, edits), file)) return *code;
  const Value plain = engine.compile(text, file);
  Trials trials(engine, text);
  sift(trials, std::exchange(edits, {}), edits);
  // Edits that are good apart may clash, and the program then goes without.
  const std::optional<Value> code = engine.try_compile(edited(text, edits), file);
  if (!code) edits.clear();
  return code.value_or(plain);
}

}  // namespace sinew::js
