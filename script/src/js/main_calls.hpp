// Finding where a file calls `main` itself.
#pragma once

#include <sinew/js/javascript.hpp>

#include "engine/engine.hpp"

namespace sinew::js {

/// The host function through which those calls go. It takes `main`, and whether the call is the
/// file's last statement, and gives the function to call.
inline constexpr const char* kMainHook = "__main";

/// Compiles the file with each `main(...)` turned into `__main(main, closing)(...)`. Lines keep
/// their numbers. Throws Thrown for a syntax error.
[[nodiscard]] Value compile_with_main_hook(Engine& engine, const Source& source);

}  // namespace sinew::js
