#include "js/thread/interpreter.hpp"

#include <sinew/cancel.hpp>

#include "js/builtins/builtins.hpp"
#include "js/engine/convert.hpp"
#include "js/thread/call_text.hpp"
#include "js/thread/top_level.hpp"
#include "source/utf8.hpp"

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// A handler that computes for less than this is not interrupted by others, so that short ones run
/// in the order of their signals.
constexpr Duration kHandlerGrace = 10ms;
/// A call that takes less virtual time than this has only yielded.
constexpr Duration kLeastWait = 100us;
/// What every call of the host costs in virtual time, and one of a device's members. They are
/// about a desktop's times for Math.random() and for drawing on the display.
constexpr Duration kCallCost = 250ns;
constexpr Duration kDeviceCallCost = 10us;
/// So a loop that only prints gives 40,000 lines in its first second.
constexpr Duration kPrintCost = 25us;
/// Unwinding from a call that has failed is as slow.
constexpr Duration kFailureCost = 25us;

/// Sets a variable for as long as this exists.
template <class T>
class Setting {
 public:
  Setting(T& variable, std::type_identity_t<T> value) noexcept
      : variable_(variable), before_(std::exchange(variable, value)) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

}  // namespace

Session& Session::open(script::Thread& thread, std::shared_ptr<Shared> shared) {
  if (thread.attachment().has_value()) throw UsageError("JavaScript needs the thread's attachment");
  const auto session = std::make_shared<Session>(thread, std::move(shared));
  thread.attachment() = session;
  session->guard([&] { install_api(*session); });
  return *session;
}

Session* Session::of(script::Thread& thread) noexcept {
  const auto* const session = std::any_cast<std::shared_ptr<Session>>(&thread.attachment());
  return session != nullptr ? session->get() : nullptr;
}

Session::Session(script::Thread& thread, std::shared_ptr<Shared> shared)
    : thread_(thread),
      shared_(std::move(shared)),
      pace_(shared_->virtual_time),
      engine_({thread.stack_size(), shared_->memory},
              {[this] { interrupt(); },
               [this](Duration length, Duration step) { pace_.take_turn_stalled(length, step); },
               [this] { fail_for_memory(); }}),
      hosts_(*this, engine_, dispatch),
      error_constructor_(engine_.global().get("Error")),
      function_to_string_(hosts_.function_prototype().get("toString")),
      last_throw_(engine_.undefined()),
      connections_(thread, hosts_, std::bind_front(&Session::handle, this)) {}

Session::~Session() { engine_.abandon(); }

void Session::define(std::string_view name, Value value) {
  engine_.global().define(name, std::move(value), Value::kHidden);
}

void Session::remark(std::string_view line) { thread_.notice(shortened(line, kLongestRemark)); }

void Session::print(std::string_view text) {
  const std::uint64_t limit = shared_->options.print_limit;
  if (text.size() > limit - shared_->printed) {
    throw std::length_error("the program has printed too much; the limit is " +
                            std::to_string(limit) + " bytes");
  }
  shared_->printed += text.size();
  pace_.owe(kPrintCost);
  thread_.print(text);
}

DefinitionPass* Session::pass() const noexcept {
  return top_level != nullptr ? top_level->pass() : nullptr;
}

bool Session::defining() const noexcept { return pass() != nullptr; }

bool Session::misses_input() const noexcept {
  if (defining()) pass()->note_missed_input();
  return defining();
}

Value Session::dispatch_in_pass(DefinitionPass& pass, const Call& call) {
  if (std::optional<Value> known = pass.intercept(call)) return std::move(*known);
  Value result = invoke(call);
  pass.note_result(call, result);
  return result;
}

Value Session::dispatch(const Call& call) {
  Session& session = call.session;
  call.engine.check_memory();
  if (TopLevel* const top_level = session.top_level) {
    if (DefinitionPass* const pass = top_level->pass())
      return session.dispatch_in_pass(*pass, call);
    top_level->note_host_call();
  }
  // Before the call, which may throw.
  if (session.pace_.owes_a_turn()) session.take_turn();
  const bool virtual_time = session.shared_->virtual_time;
  const TimePoint before = virtual_time ? now() : TimePoint();
  Value result = session.invoke(call);
  if (virtual_time && now() - before >= kLeastWait) {
    session.pace_.note_wait();
    call.engine.note_progress();
  } else if (virtual_time) {
    session.pace_.owe(call.host.member->port != nullptr ? kDeviceCallCost : kCallCost);
  }
  // A loop that polls a device comes to an interrupt only every few seconds.
  if (session.takes_signals()) session.run_handlers();
  return result;
}

Value Session::invoke(const Call& call) try {
  // A bus call completes, or fails, even if its thread is killed meanwhile.
  try {
    Value result = call.host.member->invoke(call);
    throw_if_cancelled();
    return result;
  } catch (...) {
    pace_.owe(kFailureCost);
    throw_if_cancelled();
    throw;
  }
} catch (const Cancelled&) {
  testify([&] { return "in " + call_text(call); });
  throw;
} catch (const std::runtime_error& error) {
  if (!engine_.abandoned()) {
    failed_call_ = call_text(call);
    failure_ = error.what();
  }
  throw;
}

void Session::testify(const std::function<std::string()>& doing) {
  if (!thread_.should_testify()) return;
  const Shield shield;  // making a trace may come to an interrupt
  const Setting quiet(handler_began_, TimePoint::max());
  try {
    const std::string home = shared_->source ? shared_->source->file() : std::string();
    std::vector<std::string> place;
    if (!engine_.abandoned()) place = describe_calls(trace_here(), shared_->sources, home, true);
    if (!entry.empty()) place.push_back(entry);
    thread_.testify(engine_.abandoned() ? "computing" : doing(), std::move(place));
  } catch (const Thrown&) {
    engine_.take_exception();  // the program has no memory left to say more
  }
}

void Session::take_turn() try {
  engine_.note_progress();
  pace_.take_turn(takes_signals() ? &thread_ : nullptr);
} catch (const Cancelled&) {
  testify([] { return "computing"; });
  throw;
}

void Session::interrupt() {
  engine_.check_memory();
  take_turn();
  if (top_level != nullptr) top_level->note_interrupt();
  if (takes_signals()) run_handlers();
  if (defining()) pass()->note_interrupt();
}

void Session::fail_for_memory() {
  const Setting quiet(handler_began_, TimePoint::max());
  Trace trace;
  if (!engine_.abandoned()) trace = own_part(trace_of(engine_.take_exception()));
  if (!engine_.abandoned() && trace.empty()) trace = trace_here();
  script::Error error = error_at(trace, "RangeError: out of memory");
  error.details.push_back("the limit is " + std::to_string(shared_->memory->limit) + " bytes");
  thread_.fail(error);
  throw script::Error(std::move(error));
}

bool Session::takes_signals() const noexcept {
  return !connections_.empty() && (!handler_began_ || now() - *handler_began_ >= kHandlerGrace);
}

void Session::run_handlers() {
  const Setting unasked(jobs_may_run_, false);
  thread_.run_handlers();
}

void Session::wait(Duration length) {
  if (!engine_.has_jobs() && connections_.empty()) return thread_.wait(length);
  // An endless chain of jobs must not keep the wait from ending.
  const Setting limit(jobs_until_, later(now(), length));
  run_jobs();
  thread_.wait(jobs_until_ - now());
}

void Session::settle(const Value& result) {
  run_jobs();
  engine_.check_memory();
  while (result.is_pending_promise() && thread_.has_handlers()) {
    sinew::wait(thread_.signalled());
    thread_.run_handlers();
  }
}

void Session::run_jobs() {
  if (!jobs_may_run_) return;
  const Setting inside(jobs_may_run_, false);
  while (engine_.run_job()) {
    if (jobs_until_ != TimePoint::max() && now() >= jobs_until_) return;
  }
  try {
    engine_.throw_unhandled_rejection();
  } catch (const Thrown&) {
    throw uncaught_error();  // or a `catch` around the present wait would get it
  }
}

// The error is not the interrupted code's to catch, nor that of whoever wraps a direct command.
void Session::handle(const Receiver& receiver, const script::Data& arguments) {
  if (top_level != nullptr) top_level->note_handler();
  try {
    guard([&] {
      const Setting began(handler_began_, now());
      const Setting spin(pace_.spin, {});
      std::vector<Value> values;
      for (const script::Datum& datum : arguments) values.push_back(to_value(engine_, datum));
      receiver.function.call(receiver.self, values);
      run_jobs();
    });
  } catch (const script::Error& error) {
    thread_.fail(error);
  }
}

Value Session::note_throw() { return last_throw_ = error_constructor_.construct(); }

Trace Session::trace_here() { return own_part(trace_of(error_constructor_.construct())); }

Trace Session::trace_to(const Value& thrown) const {
  Trace trace = trace_of(thrown);
  if (trace.empty() && JS_IsObject(last_throw_.raw()) &&
      last_throw_.get(kThrownProperty).same_as(thrown)) {
    trace = trace_of(last_throw_);
  }
  return own_part(std::move(trace));
}

Trace Session::own_part(Trace trace) const {
  const std::size_t foreign = top_level != nullptr ? top_level->pass_frames() : 0;
  if (trace.size() > foreign) trace.resize(trace.size() - foreign);
  return trace;
}

script::Error Session::error_at(const Trace& trace, const std::string& message) const {
  script::Error error = make_error(message, trace, shared_->sources);
  if (error.location.file.empty() && shared_->source) error.location.file = shared_->source->file();
  return error;
}

script::Error Session::uncaught_error() {
  const Value thrown = engine_.take_exception();
  const Trace trace = trace_to(thrown);
  const std::string message = describe(thrown);
  script::Error error = error_at(trace, message);
  if (message.starts_with("TypeError") && message.ends_with(" of null")) {
    error.details.insert(error.details.end(), shared_->missing_devices.begin(),
                         shared_->missing_devices.end());
  }
  if (!failure_.empty() && message.ends_with(failure_)) {
    error.details.push_back("the call that failed was " + failed_call_);
  }
  if (!entry.empty()) error.details.push_back(entry);
  const bool lacks_something = message.starts_with("TypeError") || message.starts_with("Reference");
  if (top_level != nullptr && lacks_something) top_level->explain(error);
  return error;
}

}  // namespace sinew::js
