// What the engine does not tell is marked in the program's text. Lines keep their numbers.
//
// | The text                    | becomes                       | to learn                     |
// |-----------------------------|-------------------------------|------------------------------|
// | `main(...)`                 | `__main(main, closing)(...)`  | which call closes the file   |
// | the body of `main`, `{...}` | `{ __entered(place); ...}`    | whether it ran, by any name  |
// | `throw x`                   | `throw __throwing().value = x`| where any value was thrown   |
//
// Nor can the host list or set what `let` and `const` declare. So in a file that starts threads, a
// top-level `let` becomes `var`, and so does a `const` that a defining pass might not reach.
#pragma once

#include <optional>
#include <sinew/js/javascript.hpp>

#include "engine/engine.hpp"

namespace sinew::js {

/// Takes `main`, and whether the call is the file's last statement. Gives the function to call.
inline constexpr const char* kMainHook = "__main";
/// Takes the place in the file of the body that it opens. Gives undefined.
inline constexpr const char* kEntryHook = "__entered";
/// Gives an object, whose kThrownProperty then gets the value.
inline constexpr const char* kThrowHook = "__throwing";
inline constexpr const char* kThrownProperty = "value";

/// Throws Thrown for a syntax error.
[[nodiscard]] Value compile_with_marks(Engine& engine, const Source& source);

/// What a function passes to kEntryHook, if it was marked.
[[nodiscard]] std::optional<int> entry_mark_of(const Value& function);

}  // namespace sinew::js
