// Turns one thread's JavaScript exceptions into script::Errors, with the line, the calls, and
// whatever else the thread knows about the cause.
#pragma once

#include "js/thread/trace.hpp"

namespace sinew::js {

class Interpreter;

class ErrorReporter {
 public:
  explicit ErrorReporter(Interpreter& interpreter);

  /// Calls `code`, and throws script::Error in place of Thrown.
  template <class Code>
  void guard(Code code) try {
    code();
  } catch (const Thrown&) {
    throw uncaught_error();
  }

  /// The calls that have led to the present one.
  [[nodiscard]] Trace trace_here();
  /// Serves kThrowHook: returns an Error that records this place, on which the program then stores
  /// the value that it throws.
  Value note_throw() { return last_throw_ = error_constructor_.construct(); }
  /// Call it while the thread is being cancelled. If the cause is another thread's error or a
  /// deadlock, the report then says what this thread was `doing`, and where.
  void report_activity(const std::function<std::string()>& doing);
  /// Ends the program because it has passed its memory quota.
  [[noreturn]] void fail_for_memory();

  /// How the thread was started, as a line for reports. Empty for the main thread.
  std::string started_as;
  /// The latest call of a binding that threw, as text, and its message.
  std::string failed_call;
  std::string failure;

 private:
  /// Takes the engine's pending exception.
  [[nodiscard]] script::Error uncaught_error();
  [[nodiscard]] Trace trace_to(const Value& thrown) const;
  /// Removes the frames of the statements that the definition pass left unfinished.
  [[nodiscard]] Trace own_part(Trace trace) const;
  [[nodiscard]] script::Error error_at(const Trace& trace, const std::string& message) const;

  Interpreter& interpreter_;
  const Value error_constructor_;  // the original, even if the program reuses the name `Error`
  Value last_throw_;               // the latest result of note_throw()
};

}  // namespace sinew::js
