#include "js/errors.hpp"

#include <charconv>
#include <optional>

namespace sinew::js {
namespace {

/// Enough to see how the program got there. A runaway recursion has tens of thousands.
constexpr std::size_t kMostFrames = 10;
/// A longer line was written by a tool, and would bury the message.
constexpr std::size_t kLongestQuote = 160;
constexpr const char* kOutOfMemory = "InternalError: out of memory";

/// The engine writes "    at NAME (FILE:LINE:COLUMN)", or "    at FILE:LINE:COLUMN" from the
/// parser.
std::optional<Frame> parse_frame(std::string_view text, const std::string& file) {
  constexpr std::string_view kLead = "    at ";
  const std::size_t place = text.rfind(file + ':');
  if (!text.starts_with(kLead) || place == std::string_view::npos || place < kLead.size()) {
    return std::nullopt;
  }
  Frame frame{};
  std::from_chars(text.data() + place + file.size() + 1, text.data() + text.size(), frame.line);
  const std::string_view name = text.substr(kLead.size(), place - kLead.size());
  if (name.ends_with(" (") && name != "<eval> (") frame.function = name.substr(0, name.size() - 2);
  return frame;
}

}  // namespace

Trace trace_of(const Value& thrown, const Source& source) {
  if (JS_IsError(thrown.engine().context(), thrown.raw()) == 0) return {};
  std::string stack;
  try {
    stack = thrown.get("stack").to_string();
  } catch (const Thrown&) {
    thrown.engine().take_exception();
  }
  Trace trace;
  for (std::size_t begin = 0; begin < stack.size();) {
    const std::size_t end = std::min(stack.find('\n', begin), stack.size());
    const std::string_view line = std::string_view(stack).substr(begin, end - begin);
    if (std::optional<Frame> frame = parse_frame(line, source.file())) trace.push_back(*frame);
    begin = end + 1;
  }
  return trace;
}

std::string describe(const Value& thrown) {
  Engine& engine = thrown.engine();
  // The engine throws null when it has no room even for an error.
  if (JS_IsNull(thrown.raw()) && engine.ran_out_of_memory()) return kOutOfMemory;
  try {
    std::string text = thrown.to_string();
    if (JS_IsError(engine.context(), thrown.raw()) != 0) return text;
    if (text == "[object Object]") {
      text = engine.global().get("JSON").call_method("stringify", {&thrown, 1}).to_string();
    }
    return "uncaught exception: " + text;
  } catch (const Thrown&) {
    engine.take_exception();
    if (engine.ran_out_of_memory()) return kOutOfMemory;
    return "uncaught exception that cannot be shown as text";
  }
}

script::Error make_error(const std::string& message, const Trace& trace, const Source& source) {
  const int line = line_of(trace);
  std::vector<std::string> details;
  std::string_view quote = source.line(line);
  quote.remove_prefix(std::min(quote.find_first_not_of(" \t"), quote.size()));
  if (!quote.empty() && quote.size() <= kLongestQuote) {
    details.push_back(std::to_string(line) + " | " + std::string(quote));
  }
  if (trace.size() > 1) {
    for (const Frame& frame : std::span(trace).first(std::min(trace.size(), kMostFrames))) {
      details.push_back((frame.function.empty() ? "at the top level" : "in " + frame.function) +
                        ", line " + std::to_string(frame.line));
    }
  }
  if (trace.size() > kMostFrames) {
    details.push_back("and " + std::to_string(trace.size() - kMostFrames) + " more calls");
  }
  return script::Error(message, {source.file(), line}, std::move(details));
}

}  // namespace sinew::js
