// Instrumentation: what the engine does not report is learnt by adding calls of *hooks* to the
// program's text, in as few places as possible. Lines keep their numbers, and a function's
// toString() leaves the added text out.
//
// | The text                    | becomes                           | to learn                    |
// |-----------------------------|-----------------------------------|-----------------------------|
// | the body of `main`, `{...}` | `{ 0..__entered(place); ...}`     | whether it ran, by any name |
// | `main(...)`, if need be     | `main(...0..__main(main), ...)`   | the same, for other bodies  |
// | `throw x`                   | `throw 0..__throwing().value = x` | where a value was thrown    |
//
// The hooks are methods of numbers, so no name in the program, and no `with`, can hide them.
#pragma once

#include <optional>
#include <sinew/js/javascript.hpp>

#include "api/caller.hpp"
#include "js/source/editor.hpp"

namespace sinew::js {

inline constexpr const char* kHookOwner = "0..";
/// This hook takes the function that is about to be called, and returns an empty array.
inline constexpr const char* kMainHook = "__main";
/// This hook takes the offset in the file of the body that it opens, and returns undefined.
inline constexpr const char* kEntryHook = "__entered";
/// This hook returns an object, whose kThrownProperty then gets the thrown value.
inline constexpr const char* kThrowHook = "__throwing";
inline constexpr const char* kThrownProperty = "value";
/// The name of the function that an included file is wrapped in.
inline constexpr const char* kIncludedFile = "__included";

/// A file and the edits with which it is run. It belongs to no engine.
struct InstrumentedFile {
  std::string name;
  Scanned program;
  std::vector<Edit> edits;
  /// Whether it opens with a "use strict" that is in force.
  bool is_strict = false;
  /// Whether `main` is assigned a function whose body cannot be instrumented, such as a call's
  /// result.
  bool computes_main = false;
  /// Whether the program calls `main` or passes it on anywhere, and so may run it by itself.
  bool uses_main = false;
};

/// Compiles a program's own file for the main thread, and fills in `instrumented`. Warnings go to
/// `caller`. Throws Thrown for a syntax error.
[[nodiscard]] Value compile_main(Engine& engine, const Source& source, api::Caller& caller,
                                 InstrumentedFile& instrumented);

/// Where the declarations of an included file or a direct command go.
enum class Scoping : std::uint8_t { global, local };

/// Compiles an included file or a direct command for Engine::run(). With local scoping, running the
/// code returns a function, which must then be called. Throws Thrown for a syntax error.
[[nodiscard]] Value compile_part(Engine& engine, const Source& source, api::Caller& caller,
                                 Scoping scoping);

/// The place that a function with this edited text passes to kEntryHook, if it is instrumented.
[[nodiscard]] std::optional<int> entry_place_of(std::string_view text);

}  // namespace sinew::js
