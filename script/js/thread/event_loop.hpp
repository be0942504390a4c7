// Decides when one thread's signal handlers and promise jobs run.
//
// Handlers run while the thread waits, and also interrupt code that computes. Promise jobs run only
// where the program has chosen to wait, and never inside one another.
#pragma once

#include "js/thread/connections.hpp"

namespace sinew::js {

class Interpreter;

/// Sets a variable, and restores its old value on destruction.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, std::type_identity_t<T> value) noexcept
      : variable_(variable), before_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

class EventLoop {
 public:
  explicit EventLoop(Interpreter& interpreter);

  /// Sleeps, and meanwhile runs handlers and promise jobs.
  void wait(Duration length);
  /// Runs the promise jobs. Then, while `result` is a pending promise and the thread has handlers
  /// that could settle it, runs those.
  void settle(const Value& result);
  /// Runs the handlers that are due, in the middle of the program's code.
  void run_handlers();
  /// Whether handlers may interrupt the code that is running now.
  [[nodiscard]] bool may_interrupt() const noexcept;
  /// No handler interrupts the thread while the result exists.
  [[nodiscard]] auto hold_handlers() { return ScopedValue(handler_began_, TimePoint::max()); }

  Connections connections;

 private:
  void call_handler(const Receiver& receiver, const script::Data& arguments);
  void run_jobs();

  Interpreter& interpreter_;
  /// When the innermost running handler began, if one is running.
  std::optional<TimePoint> handler_began_;
  bool jobs_may_run_ = true;
  /// The end of the present wait, at which run_jobs() stops even if jobs remain.
  TimePoint jobs_until_ = TimePoint::max();
};

}  // namespace sinew::js
