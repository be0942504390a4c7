// What the engine does not tell is marked in the program's text, as seldom as will do. Lines keep
// their numbers, and a function's toString() leaves the marks out.
//
// | The text                    | becomes                           | to learn                    |
// |-----------------------------|-----------------------------------|-----------------------------|
// | the body of `main`, `{...}` | `{ 0..__entered(place); ...}`     | whether it ran, by any name |
// | `main(...)`, if need be     | `main(...0..__main(main), ...)`   | the same, if it has no mark |
// | `throw x`                   | `throw 0..__throwing().value = x` | where a value was thrown    |
//
// The hooks are methods of numbers, so no name in the program, and no `with`, can hide them.
#pragma once

#include <functional>
#include <optional>
#include <sinew/js/javascript.hpp>

#include "js/source/editor.hpp"

namespace sinew::js {

inline constexpr const char* kHookOwner = "0..";
/// Takes the function that is about to be called. Gives an empty array.
inline constexpr const char* kMainHook = "__main";
/// Takes the place in the file of the body that it opens. Gives undefined.
inline constexpr const char* kEntryHook = "__entered";
/// Gives an object, whose kThrownProperty then gets the value.
inline constexpr const char* kThrowHook = "__throwing";
inline constexpr const char* kThrownProperty = "value";
/// The function that an included file becomes.
inline constexpr const char* kIncludedFile = "__included";

/// Gets a line for the program's author.
using Remark = std::function<void(std::string_view)>;

/// A file and the edits with which it is run. It belongs to no engine.
struct MarkedFile {
  std::string name;
  Scanned program;
  std::vector<Edit> edits;
  /// Whether it opens with a "use strict" that is in force.
  bool is_strict = false;
  /// Whether `main` is assigned a function whose body cannot be marked, such as a call's result.
  bool computes_main = false;
};

/// Compiles a program's own file for the main thread, and fills in `marked`. Throws Thrown for a
/// syntax error.
[[nodiscard]] Value compile_main(Engine& engine, const Source& source, const Remark& remark,
                                 MarkedFile& marked);

/// Where the declarations of an included file or a direct command go.
enum class Scoping : std::uint8_t { global, local };

/// Gives code for Engine::run(), which for a local scope gives a function to call. Throws Thrown
/// for a syntax error.
[[nodiscard]] Value compile_part(Engine& engine, const Source& source, const Remark& remark,
                                 Scoping scoping);

/// What a function with this edited text passes to kEntryHook, if it was marked.
[[nodiscard]] std::optional<int> entry_mark_of(std::string_view text);

}  // namespace sinew::js
