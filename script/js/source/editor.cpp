// Applies edits, and finds out which candidate edits are valid by compiling with them.
#include "js/source/editor.hpp"

#include <algorithm>
#include <set>

#include "js/source/scanner.hpp"

namespace sinew::js {
namespace {

/// The comments around an edit. They hold control characters, which no program's own comments do.
constexpr std::string_view kEditOpens = "/*\x02\x01";
constexpr std::string_view kEditCloses = "/*\x01\x03*/";

/// Asks the engine whether versions of one text compile, within the budget of kMaxBytesToParse.
class TrialCompiler {
 public:
  /// Every version gets the `needed` edits.
  TrialCompiler(Engine& engine, std::string_view text, std::span<const Edit> needed = {}) noexcept
      : engine_(engine), text_(text), needed_(needed) {}

  /// These return nothing once the budget is spent.
  std::optional<bool> is_valid(const std::string& version) {
    if (is_over_budget()) return std::nullopt;
    bytes_parsed_ += text_.size();
    return engine_.try_compile(version, Engine::kInternalFile).has_value();
  }
  std::optional<bool> is_valid_with(std::vector<Edit> edits) {
    if (is_over_budget()) return std::nullopt;
    edits.insert(edits.end(), needed_.begin(), needed_.end());
    return is_valid(edited(text_, std::move(edits)));
  }
  std::optional<bool> is_valid_with(std::size_t place, char byte) {
    return is_over_budget() ? std::nullopt
                            : is_valid(std::string(text_).replace(place, 1, 1, byte));
  }

 private:
  [[nodiscard]] bool is_over_budget() const noexcept { return bytes_parsed_ > kMaxBytesToParse; }

  Engine& engine_;
  std::string_view text_;
  std::span<const Edit> needed_;
  std::size_t bytes_parsed_ = 0;
};

/// Adds the valid edits to `kept`. It leaves out those that would break the program, such as an
/// edit to a method named `throw`, and those that the budget does not allow it to try. Most edits
/// are valid, so they are tried together, and bisected on failure.
void keep_valid_edits(TrialCompiler& compiler, std::span<const Edit> edits,
                      std::vector<Edit>& kept) {
  if (edits.empty()) return;
  const std::optional<bool> is_valid =
      compiler.is_valid_with(std::vector(edits.begin(), edits.end()));
  if (!is_valid) return;
  if (*is_valid) {
    kept.insert(kept.end(), edits.begin(), edits.end());
  } else if (const std::size_t half = edits.size() / 2; half > 0) {
    keep_valid_edits(compiler, edits.first(half), kept);
    keep_valid_edits(compiler, edits.subspan(half), kept);
  }
}

}  // namespace

std::string edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.place, edit.length); });
  std::string result;
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    result.append(text, copied, edit.place - copied);
    result.append(kEditOpens).append(text, edit.place, edit.length).append("*/");
    result.append(edit.text).append(kEditCloses);
    copied = edit.place + edit.length;
  }
  return result.append(text, copied);
}

std::string unedited(std::string_view text) {
  std::string result;
  while (true) {
    const std::size_t open = text.find(kEditOpens);
    const std::size_t close = text.find(kEditCloses, open);
    if (close == std::string_view::npos) return result.append(text);
    const std::string_view edit = text.substr(open + kEditOpens.size());
    result.append(text.substr(0, open)).append(edit.substr(0, edit.find("*/")));
    text.remove_prefix(close + kEditCloses.size());
  }
}

// A slash is tested by replacing it with `%`, which is valid wherever a division is, and cannot
// begin an operand.
Scanned Scanned::of(Engine& engine, std::string text) {
  TrialCompiler compiler(engine, text);
  std::optional<bool> is_valid;
  std::string code = code_of(text, [&](std::size_t slash) {
    if (!is_valid) is_valid = compiler.is_valid(text);
    return is_valid == true ? compiler.is_valid_with(slash, '%') : std::nullopt;
  });
  return {std::move(text), std::move(code)};
}

Value compile_edited(Engine& engine, const std::string& text, const std::vector<Edit>& needed,
                     std::vector<Edit>& edits, const std::string& file) {
  const Value plain = engine.compile(edited(text, needed), file);
  std::set<std::size_t> taken;
  for (const Edit& edit : needed) taken.insert(edit.place);
  std::erase_if(edits, [&](const Edit& edit) { return taken.contains(edit.place); });
  TrialCompiler compiler(engine, text, needed);
  keep_valid_edits(compiler, std::exchange(edits, needed), edits);
  // Edits that are valid separately may clash. The program then runs without the optional ones.
  const std::optional<Value> code = engine.try_compile(edited(text, edits), file);
  if (!code) edits = needed;
  return code.value_or(plain);
}

}  // namespace sinew::js
