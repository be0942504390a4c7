#include "js/session.hpp"

#include <sinew/cancel.hpp>
#include <sinew/sleep.hpp>
#include <sinew/task.hpp>

#include "api/api.hpp"
#include "js/marks.hpp"

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// About what a desktop computes between two of the engine's interrupts.
constexpr Duration kVirtualTimePerInterrupt = 250us;
constexpr Duration kVirtualCalendar = std::chrono::seconds(1'577'836'800);  // 1 January 2020 UTC
/// A defining pass may take twice as long as the main thread's top level did, and this much more.
/// So slow set-up code is never mistaken for an endless loop, which is still reported soon.
constexpr Duration kPassGrace = 1s;

/// Abandons an engine whose thread has done its work on top of an unfinished pass.
struct Done {};

}  // namespace

Shared::Shared(std::shared_ptr<const Source> text, const Options& settings)
    : source(std::move(text)),
      options(settings),
      memory(std::make_shared<Allowance>(Allowance{settings.memory_limit})),
      calendar_at_start(settings.virtual_time
                            ? kVirtualCalendar
                            : std::chrono::system_clock::now().time_since_epoch()),
      random(settings.seed) {}

double Shared::time() const noexcept {
  using std::chrono::floor;
  using std::chrono::milliseconds;
  return static_cast<double>(
      (floor<milliseconds>(calendar_at_start) + floor<milliseconds>(now() - began)).count());
}

script::Body main_thread(Source source, const Options& options) {
  return [text = std::make_shared<const Source>(std::move(source)), options](script::Thread& self) {
    Session::run_main(self, std::make_shared<Shared>(text, options));
  };
}

Session::Session(script::Thread& thread, std::shared_ptr<Shared> shared,
                 const Assignment* assignment)
    : thread_(thread),
      shared_(std::move(shared)),
      assignment_(assignment),
      phase_(assignment != nullptr ? Phase::defining : Phase::top_level),
      engine_({thread.stack_size(), shared_->memory}, [this] { return interrupt(); }),
      hosts_(*this, engine_, dispatch),
      error_constructor_(engine_.global().get("Error")),
      last_throw_(engine_.undefined()) {}

void Session::run_main(script::Thread& thread, std::shared_ptr<Shared> shared) {
  Session session(thread, std::move(shared), nullptr);
  try {
    session.run_top_level_and_main();
  } catch (const Thrown&) {
    throw session.uncaught_error();
  }
}

void Session::run_assigned(script::Thread& thread, std::shared_ptr<Shared> shared,
                           const Assignment& assignment) {
  Session session(thread, std::move(shared), &assignment);
  try {
    session.define_and_run();
  } catch (const Thrown&) {
    throw session.uncaught_error();
  } catch (const Done&) {
    return;
  }
}

void Session::run_top_level_and_main() {
  install_api(*this);
  Value code = compile_with_marks(engine_, *shared_->source);
  shared_->bytecode = engine_.serialize(code);
  engine_.run(std::move(code));
  engine_.run_jobs();
  if (phase_ != Phase::top_level) return;
  note_top_level_time();
  phase_ = Phase::running;
  if (const Value main = find_main(); main.is_function() && !has_run(main)) main.call();
  engine_.run_jobs();
}

void Session::define_and_run() {
  install_api(*this);
  assignment_->globals.restore_globals(hosts_);
  engine_.run(engine_.deserialize(shared_->bytecode));
  run_assignment();
}

void Session::run_assignment() {
  engine_.run_jobs();
  if (defining() && overdue_interrupts_ >= 3) throw endless_pass_error(overdue_trace_);
  phase_ = Phase::running;

  Value function = engine_.undefined();
  std::string cause = "it is not a function";
  try {
    function = engine_.evaluate('(' + assignment_->function + "\n)");
  } catch (const Thrown&) {
    cause = describe(engine_.take_exception());
  }
  if (!function.is_function()) {
    if (pass_frames_ > 0) cause += "; define it before the top level's first startThread";
    throw make_error("cannot call \"" + assignment_->function + "\": " + cause, assignment_->origin,
                     *shared_->source);
  }

  const Value list = assignment_->arguments.restore(hosts_);
  std::vector<Value> arguments;
  for (std::uint32_t i = 0, count = list.length(); i < count; ++i) arguments.push_back(list.at(i));
  function.call(arguments);
  engine_.run_jobs();
}

void Session::start_thread(const std::string& name, std::string function, Copy arguments) {
  Trace origin = trace_here();
  if (defining()) {
    // Any exception that ended the pass could be caught, and would run its `finally` blocks. So the
    // pass is left as it stands, and the thread's function runs on top of it.
    pass_frames_ = origin.size();
    try {
      run_assignment();
    } catch (const Thrown&) {
      throw uncaught_error();
    }
    throw Done{};
  }
  note_top_level_time();
  const script::Location call{shared_->source->file(), line_of(origin)};
  Assignment assignment{std::move(function), std::move(arguments), Copy::of_globals(engine_),
                        std::move(origin)};
  auto body = [shared = shared_, assignment = std::move(assignment)](script::Thread& thread) {
    run_assigned(thread, shared, assignment);
  };
  thread_.start(name, std::move(body), call);
}

Value Session::resolve_main(Value callee, bool closing) {
  if (defining() && closing) return hosts_.function_prototype();
  if (phase_ == Phase::top_level && callee.same_as(find_main())) {
    note_top_level_time();
    phase_ = Phase::running;
  }
  return callee;
}

void Session::note_entry(int place) {
  if (phase_ == Phase::top_level) entered_.insert(place);
}

bool Session::has_run(const Value& function) const {
  const std::optional<int> mark = entered_.empty() ? std::nullopt : entry_mark_of(function);
  return mark && entered_.contains(*mark);
}

Value Session::note_throw() { return last_throw_ = error_constructor_.construct(); }

// It may be a `let` or a `const`, which are not on the global object.
Value Session::find_main() {
  try {
    return engine_.evaluate("typeof main === 'function' && main");
  } catch (const Thrown&) {
    engine_.take_exception();  // one that is not yet initialised
    return engine_.undefined();
  }
}

void Session::note_top_level_time() noexcept {
  if (phase_ == Phase::top_level) shared_->top_level_time = own_time();
}

Value Session::dispatch(const Call& call) {
  const Method& method = *call.host.method;
  if (Session& session = call.session; session.defining()) {
    if (session.overdue_interrupts_ > 0) throw session.endless_pass_error(session.trace_here());
    if (method.in_pass == InPass::skipped) return call.engine.undefined();
  }
  Value result = method.invoke(call);
  throw_if_cancelled();  // a bus call completes even if its thread is killed meanwhile
  return result;
}

bool Session::interrupt() {
  if (shared_->options.virtual_time) {
    sleep_for(kVirtualTimePerInterrupt);
    throw_if_cancelled();
  } else {
    const TimePoint before = now();
    yield();
    others_time_ += now() - before;
  }
  if (!defining() || own_time() <= 2 * shared_->top_level_time + kPassGrace) return false;
  // The engine records its line only at some steps, such as calls, and else gives an earlier one.
  // So look a few times, and let dispatch() do better if the loop calls the host.
  Trace trace = trace_here();
  if (line_of(trace) >= line_of(overdue_trace_)) overdue_trace_ = std::move(trace);
  if (++overdue_interrupts_ > 3) throw endless_pass_error(overdue_trace_);
  return overdue_interrupts_ == 3;  // the engine's own error is one more look, unless swallowed
}

Trace Session::trace_here() {
  return own_part(trace_of(error_constructor_.construct(), *shared_->source));
}

Trace Session::trace_to(const Value& thrown) const {
  Trace trace = trace_of(thrown, *shared_->source);
  if (trace.empty() && JS_IsObject(last_throw_.raw()) &&
      last_throw_.get(kThrownProperty).same_as(thrown)) {
    trace = trace_of(last_throw_, *shared_->source);
  }
  return own_part(std::move(trace));
}

Trace Session::own_part(Trace trace) const {
  if (trace.size() > pass_frames_) trace.resize(trace.size() - pass_frames_);
  return trace;
}

script::Error Session::uncaught_error() {
  const Value thrown = engine_.take_exception();
  const Trace trace = trace_to(thrown);
  if (defining() && overdue_interrupts_ >= 3) {
    return endless_pass_error(line_of(trace) > line_of(overdue_trace_) ? trace : overdue_trace_);
  }
  const std::string message = describe(thrown);
  script::Error error = make_error(message, trace, *shared_->source);
  if (message.starts_with("TypeError") && message.ends_with(" of null")) {
    error.details.insert(error.details.end(), shared_->missing_devices.begin(),
                         shared_->missing_devices.end());
  }
  if (defining()) error.details.emplace_back("while running the top level to define this thread");
  return error;
}

script::Error Session::endless_pass_error(const Trace& trace) const {
  return make_error(
      "the top level does not end when a new thread runs it for its definitions; "
      "move the loop at or just after this line into main()",
      trace, *shared_->source);
}

}  // namespace sinew::js
