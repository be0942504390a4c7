// Calls as errors show them. Nothing here runs the program's code, and the text is short.
#pragma once

#include "js/engine/host_objects.hpp"

namespace sinew::js {

/// Such as `work(1.5, "left", […])`.
[[nodiscard]] std::string call_text(Engine& engine, std::string_view function,
                                    std::span<const JSValue> arguments);
/// Such as `setPower("50") on M3`, with the arguments as the program gave them.
[[nodiscard]] std::string call_text(const Call& call);

}  // namespace sinew::js
