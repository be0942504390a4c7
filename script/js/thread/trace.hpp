// Stack traces, and the text of error reports: from the engine's exceptions to lines that a
// program's author can read.
#pragma once

#include <map>
#include <sinew/js/javascript.hpp>

#include "js/engine/engine.hpp"

namespace sinew::js {

/// A call in the program's own text.
struct Frame {
  std::string function;  // empty at the top level
  script::Location location;
};

/// Innermost first.
using Trace = std::vector<Frame>;
/// A program's files, by the names that they have in errors.
using Sources = std::map<std::string, std::shared_ptr<const Source>>;

inline script::Location location_of(const Trace& trace) {
  return trace.empty() ? script::Location{} : trace.front().location;
}
inline int line_of(const Trace& trace) { return location_of(trace).line; }

/// Where an Error was made. Empty for other values, of which the engine keeps no record.
[[nodiscard]] Trace trace_of(const Value& thrown);
/// A short text for a call, such as `work(1.5, "left", […])`. It runs none of the program's code.
[[nodiscard]] std::string call_text(Engine& engine, std::string_view function,
                                    std::span<const JSValue> arguments);
/// Such as "TypeError: not a function".
[[nodiscard]] std::string describe(const Value& thrown);

/// The innermost line's text, and the calls. Files other than `home` are named. A single call is
/// left out unless `always`.
[[nodiscard]] std::vector<std::string> describe_calls(const Trace& trace, const Sources& sources,
                                                      const std::string& home, bool always);
/// An error whose details are the innermost line's text and the calls.
[[nodiscard]] script::Error make_error(const std::string& message, const Trace& trace,
                                       const Sources& sources);

/// Throws std::length_error if a program's text is too long.
void check_size(const std::string& file, std::size_t size, std::size_t limit);

}  // namespace sinew::js
