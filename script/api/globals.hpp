// The global names that programs see, in any language.
#pragma once

#include <variant>

#include "api/caller.hpp"

namespace sinew::api {

/// Defines `script`, `brick`, getPhoto(), the embedder's functions and, if `has_threads`,
/// `Threading`. Direct commands have no file from which a thread could get its functions.
void define_globals(Caller& caller, bool has_threads);

/// The *lazy* globals are the ports' names, the groups of constants, `mailbox` and `gamepad`. There
/// are hundreds, and they would take a fifth of every thread's memory, so a language should define
/// one only when the program needs it.
using LazyGlobal = std::variant<std::string_view, std::span<const std::string>, Object>;
[[nodiscard]] std::vector<std::string> lazy_global_names();
/// Nothing for any other name, or for a device that the robot lacks. The result may point into
/// `name`.
[[nodiscard]] std::optional<LazyGlobal> find_lazy_global(Caller& caller, const std::string& name);

}  // namespace sinew::api
