// Converts between JavaScript values and script::Datum, for signals and the embedder's functions.
#pragma once

#include <sinew/script/datum.hpp>

#include "js/engine/engine.hpp"

namespace sinew::js {

[[nodiscard]] Value to_value(Engine& engine, const script::Datum& datum);

/// Null, functions and symbols become an empty Datum, and an object becomes a record of its
/// enumerable properties. Throws a RangeError for a cycle, or for more data than the program's
/// memory quota has room for.
[[nodiscard]] script::Data to_data(Engine& engine, std::span<const JSValue> values);

}  // namespace sinew::js
