// From the engine's exceptions to errors that a program's author can read.
#pragma once

#include <sinew/js/javascript.hpp>

#include "engine/engine.hpp"

namespace sinew::js {

/// A call in the program's file.
struct Frame {
  std::string function;  // empty at the top level
  int line;
};

/// Innermost first.
using Trace = std::vector<Frame>;

inline int line_of(const Trace& trace) { return trace.empty() ? 0 : trace.front().line; }

/// Where an Error was made. Empty for other values, of which the engine keeps no record.
[[nodiscard]] Trace trace_of(const Value& thrown, const Source& source);
/// Such as "TypeError: not a function".
[[nodiscard]] std::string describe(const Value& thrown);

/// Has the innermost line's text and the calls as its details.
[[nodiscard]] script::Error make_error(const std::string& message, const Trace& trace,
                                       const Source& source);

}  // namespace sinew::js
