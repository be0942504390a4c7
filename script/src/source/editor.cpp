#include "source/editor.hpp"

#include <algorithm>

namespace sinew::js {
namespace {

/// Finds the edits that spoil a valid program, as one to a method named `throw` does.
class Sieve {
 public:
  Sieve(Engine& engine, std::string_view text) noexcept : engine_(engine), text_(text) {}

  /// Most edits are good, so they are tried together and halved on failure.
  void sift(std::span<const Edit> edits, std::vector<Edit>& kept) {
    if (edits.empty() || bytes_parsed_ > kMostBytesToParse) return;
    bytes_parsed_ += text_.size();
    if (engine_.try_compile(edited(text_, {edits.begin(), edits.end()}), Engine::kOwnFile)) {
      kept.insert(kept.end(), edits.begin(), edits.end());
    } else if (const std::size_t half = edits.size() / 2; half > 0) {
      sift(edits.first(half), kept);
      sift(edits.subspan(half), kept);
    }
  }

 private:
  /// A few seconds of parsing, and hundreds of times the largest programs that people write. Once
  /// it is spent, no more edits are kept.
  static constexpr std::size_t kMostBytesToParse = std::size_t{64} << 20;

  Engine& engine_;
  std::string_view text_;
  std::size_t bytes_parsed_ = 0;
};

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

Value compile_edited(Engine& engine, const std::string& text, std::vector<Edit>& edits,
                     const std::string& file) {
  if (std::optional<Value> code = engine.try_compile(edited(text, edits), file)) return *code;
  const Value plain = engine.compile(text, file);
  Sieve(engine, text).sift(std::exchange(edits, {}), edits);
  // Edits that are good apart may clash, and the program then goes without.
  const std::optional<Value> code = engine.try_compile(edited(text, edits), file);
  if (!code) edits.clear();
  return code.value_or(plain);
}

}  // namespace sinew::js
