// What the engine does not tell is marked in the program's text. Lines keep their numbers.
//
// | The text                    | becomes                       | to learn                     |
// |-----------------------------|-------------------------------|------------------------------|
// | `main(...)`                 | `__main(main, closing)(...)`  | which call closes the file   |
// | the body of `main`, `{...}` | `{ __entered(place); ...}`    | whether it ran, by any name  |
// | `throw x`                   | `throw __throwing().value = x`| where any value was thrown   |
//
// Nor can the host set what `let` and `const` declare, before their declarations have run. So the
// threads other than the main one get a version in which a top-level `let` is a `var`, and so is a
// `const` that their pass might not reach.
#pragma once

#include <optional>
#include <sinew/js/javascript.hpp>

#include "source/editor.hpp"

namespace sinew::js {

/// Takes `main`, and whether the call is the file's last statement. Gives the function to call.
inline constexpr const char* kMainHook = "__main";
/// Takes the place in the file of the body that it opens. Gives undefined.
inline constexpr const char* kEntryHook = "__entered";
/// Gives an object, whose kThrownProperty then gets the value.
inline constexpr const char* kThrowHook = "__throwing";
inline constexpr const char* kThrownProperty = "value";
/// The function that an included file becomes.
inline constexpr const char* kIncludedFile = "__included";

/// The program's file, for the threads other than the main one.
struct ThreadCode {
  std::string bytecode;
  /// What has become a `var`, and which of those were constants.
  std::vector<std::string> variables{};
  std::vector<std::string> constants{};
};

/// A program's own file. It belongs to no engine.
class MarkedFile {
 public:
  /// For the main thread. Throws Thrown for a syntax error.
  [[nodiscard]] Value compile(Engine& engine, const Source& source);
  /// Whether `main` is assigned a function whose body cannot be marked, such as a call's result.
  [[nodiscard]] bool computes_main() const noexcept { return computes_main_; }
  /// Is made when first asked for.
  [[nodiscard]] const ThreadCode& thread_code(Engine& engine);

 private:
  std::string file_;
  Scanned program_;
  std::vector<Edit> marks_;
  bool computes_main_ = false;
  std::optional<ThreadCode> thread_code_;
};

/// Where the declarations of an included file or a direct command go.
enum class Scoping : std::uint8_t { global, local };

/// Gives code for Engine::run(), which for a local scope gives a function to call. Throws Thrown
/// for a syntax error.
[[nodiscard]] Value compile_part(Engine& engine, const Source& source, Scoping scoping);

/// What a function passes to kEntryHook, if it was marked.
[[nodiscard]] std::optional<int> entry_mark_of(const Value& function);

}  // namespace sinew::js
