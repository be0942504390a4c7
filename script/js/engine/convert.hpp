// Between JavaScript values and the host's plain data.
#pragma once

#include <sinew/script/datum.hpp>

#include "js/engine/engine.hpp"

namespace sinew::js {

[[nodiscard]] Value to_value(Engine& engine, const script::Datum& datum);

/// Null, functions and symbols give nothing, and an object its enumerable properties. Throws a
/// RangeError for a cycle, or for more than the program's memory would hold.
[[nodiscard]] script::Data to_data(Engine& engine, std::span<const JSValue> values);

}  // namespace sinew::js
