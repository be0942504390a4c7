// Runs one thread's signal handlers and promise jobs.
#include "js/thread/event_loop.hpp"

#include "js/engine/convert.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {
namespace {

/// A handler that has computed for less than this is not interrupted by others, so that short
/// handlers run in the order of their signals.
constexpr Duration kHandlerGrace = std::chrono::milliseconds(10);

}  // namespace

EventLoop::EventLoop(Interpreter& interpreter)
    : connections(interpreter.thread(), interpreter.hosts,
                  std::bind_front(&EventLoop::call_handler, this)),
      interpreter_(interpreter) {}

bool EventLoop::may_interrupt() const noexcept {
  return !connections.empty() && (!handler_began_ || now() - *handler_began_ >= kHandlerGrace);
}

void EventLoop::run_handlers() {
  const ScopedValue no_jobs(jobs_may_run_, false);
  interpreter_.thread().run_handlers();
}

void EventLoop::wait(Duration length) {
  script::Thread& thread = interpreter_.thread();
  if (!interpreter_.engine.has_jobs() && connections.empty()) return thread.wait(length);
  // An endless chain of jobs must not keep the wait from ending.
  const ScopedValue limit(jobs_until_, later(now(), length));
  run_jobs();
  thread.wait(jobs_until_ - now());
}

void EventLoop::settle(const Value& result) {
  run_jobs();
  interpreter_.engine.check_memory();
  while (result.is_pending_promise() && interpreter_.thread().has_handlers()) {
    sinew::wait(interpreter_.thread().signalled());
    interpreter_.thread().run_handlers();
  }
}

void EventLoop::run_jobs() {
  if (!jobs_may_run_) return;
  const ScopedValue no_nested_jobs(jobs_may_run_, false);
  while (interpreter_.engine.run_job()) {
    if (jobs_until_ != TimePoint::max() && now() >= jobs_until_) return;
  }
  // As a script::Error, so that a `catch` around the present wait cannot get the rejection.
  interpreter_.errors.guard([this] { interpreter_.engine.throw_unhandled_rejection(); });
}

// A handler's error fails the program here. If it were thrown on, the interrupted code could catch
// it, and so could a C++ body that wraps a direct command.
void EventLoop::call_handler(const Receiver& receiver, const script::Data& arguments) {
  if (interpreter_.top_level != nullptr) interpreter_.top_level->note_handler();
  try {
    interpreter_.errors.guard([&] {
      const ScopedValue began(handler_began_, now());
      const ScopedValue spin(interpreter_.slicer().spin, {});
      std::vector<Value> values;
      for (const auto& datum : arguments) values.push_back(to_value(interpreter_.engine, datum));
      receiver.function.call(receiver.self, values);
      run_jobs();
    });
  } catch (const script::Error& error) {
    interpreter_.thread().fail(error);
  }
}

}  // namespace sinew::js
