// Collects the details of a thread's errors.
#include "js/thread/error_reporter.hpp"

#include <sinew/cancel.hpp>

#include "js/thread/top_level.hpp"

namespace sinew::js {

ErrorReporter::ErrorReporter(Interpreter& interpreter)
    : interpreter_(interpreter),
      error_constructor_(interpreter.engine.global().get("Error")),
      last_throw_(interpreter.engine.undefined()) {}

void ErrorReporter::report_activity(const std::function<std::string()>& doing) {
  if (!interpreter_.thread().should_report_activity()) return;
  Engine& engine = interpreter_.engine;
  const LoadedProgram& program = interpreter_.program();
  const Shield shield;  // the engine may be interrupted, and so yield, while it makes the trace
  [[maybe_unused]] const auto held = interpreter_.events.hold_handlers();
  try {
    std::vector<std::string> place;
    if (!engine.abandoned()) {
      place = describe_calls(trace_here(), program.sources, program.settings.file, true);
    }
    if (!started_as.empty()) place.push_back(started_as);
    interpreter_.thread().report_activity(engine.abandoned() ? "computing" : doing(),
                                          std::move(place));
  } catch (const Thrown&) {
    engine.take_exception();  // the program has no memory left to say more
  }
}

void ErrorReporter::fail_for_memory() {
  Engine& engine = interpreter_.engine;
  [[maybe_unused]] const auto held = interpreter_.events.hold_handlers();
  Trace trace;
  if (!engine.abandoned()) trace = own_part(trace_of(engine.take_exception()));
  if (!engine.abandoned() && trace.empty()) trace = trace_here();
  script::Error error = error_at(trace, "RangeError: out of memory");
  error.details.push_back("the limit is " + std::to_string(engine.quota()->limit) + " bytes");
  interpreter_.thread().fail(error);
  throw script::Error(std::move(error));
}

Trace ErrorReporter::trace_here() { return own_part(trace_of(error_constructor_.construct())); }

Trace ErrorReporter::trace_to(const Value& thrown) const {
  Trace trace = trace_of(thrown);
  if (trace.empty() && JS_IsObject(last_throw_.raw()) &&
      last_throw_.get(kThrownProperty).same_as(thrown)) {
    trace = trace_of(last_throw_);
  }
  return own_part(std::move(trace));
}

Trace ErrorReporter::own_part(Trace trace) const {
  const TopLevel* const top_level = interpreter_.top_level;
  const std::size_t foreign = top_level != nullptr ? top_level->abandoned_frames() : 0;
  if (trace.size() > foreign) trace.resize(trace.size() - foreign);
  return trace;
}

script::Error ErrorReporter::error_at(const Trace& trace, const std::string& message) const {
  script::Error error = make_error(message, trace, interpreter_.program().sources);
  if (error.location.file.empty()) error.location.file = interpreter_.program().settings.file;
  return error;
}

script::Error ErrorReporter::uncaught_error() {
  const Value thrown = interpreter_.engine.take_exception();
  const Trace trace = trace_to(thrown);
  const std::string message = describe(thrown);
  script::Error error = error_at(trace, message);
  if (message.starts_with("TypeError") && message.ends_with(" of null")) {
    const std::set<std::string>& missing = interpreter_.program().missing_devices;
    error.details.insert(error.details.end(), missing.begin(), missing.end());
  }
  if (!failure.empty() && message.ends_with(failure)) {
    error.details.push_back("the call that failed was " + failed_call);
  }
  if (!started_as.empty()) error.details.push_back(started_as);
  const bool lacks_something = message.starts_with("TypeError") || message.starts_with("Reference");
  if (interpreter_.top_level != nullptr && lacks_something) interpreter_.top_level->explain(error);
  return error;
}

}  // namespace sinew::js
