// Parses the engine's stack traces, and formats calls and exceptions for reports.
#include "js/thread/trace.hpp"

#include <optional>
#include <sinew/hal/text.hpp>

#include "js/source/instrumentation.hpp"

namespace sinew::js {
namespace {

/// A report shows this many frames, enough to see how the program got there. A runaway recursion
/// has tens of thousands.
constexpr std::size_t kMaxFrames = 10;
/// A longer source line is not quoted: a tool wrote it, and it would bury the message.
constexpr std::size_t kMaxQuoteSize = 160;
/// A call is shown with this many arguments of this many bytes, enough to tell it from others.
constexpr std::size_t kMaxArguments = 8;
constexpr std::size_t kMaxArgumentSize = 40;

/// The engine writes "    at NAME (FILE:LINE:COLUMN)", or "    at FILE:LINE:COLUMN" from the
/// parser.
std::optional<Frame> parse_frame(std::string_view text) {
  if (!hal::take_prefix(text, "    at ")) return std::nullopt;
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
  frame.location.line = hal::parse_number<int>(text.substr(colon + 1)).value_or(0);
  // "<input>" is the file name of code that eval() runs.
  if (frame.location.file == Engine::kInternalFile || frame.location.file == "<input>") return {};
  return frame;
}

std::string_view line_at(const script::Location& location, const Sources& sources) {
  const auto found = sources.find(location.file);
  return found != sources.end() ? hal::trim_start(found->second->line(location.line), " \t") : "";
}

std::string argument_text(const Value& value) {
  if (value.is_function()) return "function";
  if (JS_IsObject(value.raw())) return value.is_array() ? "[…]" : "{…}";
  if (JS_IsSymbol(value.raw())) return "symbol";
  std::string text = hal::shortened(value.to_string(), kMaxArgumentSize);
  if (!JS_IsString(value.raw())) return text;
  // Show a string as a literal, so that its line ends and escape sequences cannot disturb the
  // report.
  Engine& engine = value.engine();
  const Value cut = engine.make(text);
  return Value(engine, JS_JSONStringify(engine.context(), cut.raw(), JS_UNDEFINED, JS_UNDEFINED))
      .to_string();
}

}  // namespace

std::string call_text(Engine& engine, std::string_view function,
                      std::span<const JSValue> arguments) {
  std::string text(function);
  text += '(';
  for (std::size_t i = 0; i < arguments.size() && i <= kMaxArguments; ++i) {
    if (i > 0) text += ", ";
    text += i < kMaxArguments ? argument_text(engine.borrow(arguments[i])) : "…";
  }
  return text += ')';
}

Trace trace_of(const Value& thrown) {
  if (!quickjs::is_error(thrown.engine().context(), thrown.raw())) return {};
  std::string stack;
  try {
    stack = thrown.get("stack").to_string();
  } catch (const Thrown&) {
    thrown.engine().take_exception();
  }
  Trace trace;
  for (std::string_view rest = stack; !rest.empty();) {
    if (std::optional<Frame> frame = parse_frame(hal::take_until(rest, '\n')))
      trace.push_back(*frame);
  }
  return trace;
}

std::string describe(const Value& thrown) {
  Engine& engine = thrown.engine();
  try {
    std::string text = thrown.to_string();
    if (quickjs::is_error(engine.context(), thrown.raw())) return text;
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
  if (!quote.empty() && quote.size() <= kMaxQuoteSize) {
    details.push_back(std::to_string(location.line) + " | " + std::string(quote));
  }
  if (always || trace.size() > 1) {
    for (const auto& [function, place] :
         std::span(trace).first(std::min(trace.size(), kMaxFrames))) {
      details.push_back((function.empty() ? "at the top level" : "in " + function) + ", line " +
                        std::to_string(place.line) +
                        (place.file == home ? "" : " of " + place.file));
    }
  }
  if (trace.size() > kMaxFrames) {
    details.push_back("and " + std::to_string(trace.size() - kMaxFrames) + " more calls");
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
