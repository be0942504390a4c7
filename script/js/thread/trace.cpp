#include "js/thread/trace.hpp"

#include <charconv>
#include <optional>

#include "js/source/instrumentation.hpp"

namespace sinew::js {
namespace {

/// Enough to see how the program got there. A runaway recursion has tens of thousands.
constexpr std::size_t kMostFrames = 10;
/// A longer line was written by a tool, and would bury the message.
constexpr std::size_t kLongestQuote = 160;

/// The engine writes "    at NAME (FILE:LINE:COLUMN)", or "    at FILE:LINE:COLUMN" from the
/// parser.
std::optional<Frame> parse_frame(std::string_view text) {
  constexpr std::string_view kLead = "    at ";
  if (!text.starts_with(kLead)) return std::nullopt;
  text.remove_prefix(kLead.size());
  Frame frame;
  if (const std::size_t open = text.find(" ("); text.ends_with(')') && open != text.npos) {
    const std::string_view name = text.substr(0, open);
    if (name != "<eval>" && name != kIncludedFile) frame.function = name;
    text.remove_prefix(open + 2);
  }
  text = text.substr(0, text.rfind(':'));
  const std::size_t colon = text.rfind(':');
  if (colon == text.npos) return std::nullopt;
  frame.location.file = text.substr(0, colon);
  std::from_chars(text.data() + colon + 1, text.data() + text.size(), frame.location.line);
  // The second is what eval() runs.
  if (frame.location.file == Engine::kOwnFile || frame.location.file == "<input>") return {};
  return frame;
}

std::string_view line_at(const script::Location& location, const Sources& sources) {
  const auto found = sources.find(location.file);
  const std::string_view line = found != sources.end() ? found->second->line(location.line) : "";
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

}  // namespace

Trace trace_of(const Value& thrown) {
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
    if (std::optional<Frame> frame = parse_frame(line)) trace.push_back(*frame);
    begin = end + 1;
  }
  return trace;
}

std::string describe(const Value& thrown) {
  Engine& engine = thrown.engine();
  try {
    std::string text = thrown.to_string();
    if (JS_IsError(engine.context(), thrown.raw()) != 0) return text;
    if (text == "[object Object]") {
      text = engine.global().get("JSON").call_method("stringify", {&thrown, 1}).to_string();
    }
    return "uncaught exception: " + text;
  } catch (const Thrown&) {
    engine.take_exception();
    return "uncaught exception that cannot be shown as text";
  }
}

std::vector<std::string> describe_calls(const Trace& trace, const Sources& sources,
                                        const std::string& home, bool always) {
  const script::Location location = location_of(trace);
  std::vector<std::string> details;
  const std::string_view quote = line_at(location, sources);
  if (!quote.empty() && quote.size() <= kLongestQuote) {
    details.push_back(std::to_string(location.line) + " | " + std::string(quote));
  }
  if (always || trace.size() > 1) {
    for (const auto& [function, place] :
         std::span(trace).first(std::min(trace.size(), kMostFrames))) {
      details.push_back((function.empty() ? "at the top level" : "in " + function) + ", line " +
                        std::to_string(place.line) +
                        (place.file == home ? "" : " of " + place.file));
    }
  }
  if (trace.size() > kMostFrames) {
    details.push_back("and " + std::to_string(trace.size() - kMostFrames) + " more calls");
  }
  return details;
}

script::Error make_error(const std::string& message, const Trace& trace, const Sources& sources) {
  const script::Location location = location_of(trace);
  return script::Error(message, location, describe_calls(trace, sources, location.file, false));
}

void check_size(const std::string& file, std::size_t size, std::size_t limit) {
  if (size <= limit) return;
  throw std::length_error(file + " is too long; the limit is " + std::to_string(limit) + " bytes");
}

}  // namespace sinew::js
