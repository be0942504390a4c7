#include "session/top_level.hpp"

#include <array>

#include "session/call_text.hpp"

namespace sinew::js {
namespace {

using namespace std::chrono_literals;

/// A pass may take twice as long as the main thread's top level did, and this much more. So slow
/// set-up code is never mistaken for an endless loop, which is still reported soon.
constexpr Duration kPassGrace = 1s;
/// The engine records its line only at some steps, such as calls, and else gives an earlier one. So
/// an overdue pass is looked at a few times, the last of them through the engine's own error.
constexpr int kLooks = 3;

/// Gives the two accessors of a `main` that reports its calls, whatever name they use.
constexpr const char* kWatchedMain = R"(((called, Proxy, apply, value) => [
  () => value,
  given => {
    value = typeof given != 'function' ? given : new Proxy(given, {
      apply: (target, self, list) => (called(value, false), apply(target, self, list))});
  }]))";

/// Gives the two accessors of a constant.
constexpr const char* kConstant =
    "((name, value) => [() => value, () => { throw new TypeError(`'${name}' is read-only`) }])";

/// Abandons an engine whose thread has done its work on top of an unfinished pass.
struct Done {};

}  // namespace

TopLevel::TopLevel(Session& session, Assignment* assignment) noexcept
    : session_(session),
      engine_(session.engine()),
      shared_(session.shared()),
      assignment_(assignment),
      phase_(assignment != nullptr ? Phase::defining : Phase::top_level) {
  session.top_level = this;
}

void TopLevel::run_main(script::Thread& thread, std::shared_ptr<Shared> shared) {
  TopLevel self(Session::open(thread, std::move(shared)), nullptr);
  self.run(&TopLevel::run_top_level_and_main);
}

void TopLevel::run_assigned(script::Thread& thread, std::shared_ptr<Shared> shared,
                            Assignment& assignment) {
  TopLevel self(Session::open(thread, std::move(shared)), &assignment);
  self.session_.entry = std::move(assignment.entry);
  self.run(&TopLevel::define_and_run);
}

void TopLevel::run(void (TopLevel::*body)()) {
  try {
    session_.guard([&] { (this->*body)(); });
    session_.thread().linger();
  } catch (const Done&) {
    return;
  } catch (const Cancelled&) {
    // Calls of the host and interrupts have spoken already, where they could.
    session_.testify([] { return "waiting for its signals"; });
    throw;
  }
}

void TopLevel::run_top_level_and_main() {
  MarkedFile& file = shared_.marked;
  Value code = file.compile(engine_, *shared_.source);
  if (file.computes_main()) watch_assignments_to_main();
  session_.settle(engine_.run(std::move(code)));
  if (phase_ != Phase::top_level) return;
  note_top_level_time();
  phase_ = Phase::running;
  if (const Value main = find_main(); main.is_function() && !has_run(main)) {
    session_.settle(main.call());
  }
}

void TopLevel::watch_assignments_to_main() {
  const Value global = engine_.global();
  const Value accessors = engine_.evaluate(kWatchedMain)
                              .call(std::array{global.get(kMainHook), global.get("Proxy"),
                                               global.get("Reflect").get("apply")});
  global.define_accessor("main", accessors.at(0), accessors.at(1));
}

Value TopLevel::resolve_main(Value callee, bool closing) {
  if (defining() && closing) return session_.hosts().function_prototype();
  if (phase_ == Phase::top_level && callee.same_as(find_main())) {
    note_top_level_time();
    phase_ = Phase::running;
  }
  return callee;
}

void TopLevel::note_entry(int place) {
  if (phase_ == Phase::top_level) entered_.insert(place);
}

// It may be a `let` or a `const`, which are not on the global object.
Value TopLevel::find_main() {
  return engine_.try_evaluate("typeof main === 'function' && main").value_or(engine_.undefined());
}

bool TopLevel::has_run(const Value& function) const {
  const std::optional<int> mark = entered_.empty() ? std::nullopt : entry_mark_of(function);
  return mark && entered_.contains(*mark);
}

void TopLevel::note_top_level_time() noexcept {
  if (phase_ == Phase::top_level) shared_.top_level_time = session_.pace().own_time();
}

void TopLevel::start_thread(const std::string& name, std::string function,
                            const std::vector<Value>& arguments) {
  Trace origin = session_.trace_here();
  if (defining()) {
    // Any exception that ended the pass could be caught, and would run its `finally` blocks. So the
    // pass is left as it stands, and the thread's function runs on top of it.
    pass_frames_ = origin.size();
    run(&TopLevel::run_assignment);
    throw Done{};
  }
  note_top_level_time();
  const script::Location call = location_of(origin);
  const Value list = engine_.make_array();
  std::vector<JSValue> raw;
  for (const Value& argument : arguments) {
    list.define(static_cast<std::uint32_t>(raw.size()), argument);
    raw.push_back(argument.raw());
  }
  std::string entry = "started as " + call_text(engine_, function, raw) + " by thread \"" +
                      session_.thread().name() + "\", line " + std::to_string(call.line);
  if (call.file != shared_.source->file()) entry += " of " + call.file;
  Assignment given{std::move(function), Copy::of(list, shared_.options.message_depth + 1),
                   copy_globals(), std::move(origin), std::move(entry)};
  auto body = [shared = session_.shared_owner(), given = std::move(given)](
                  script::Thread& thread) mutable { run_assigned(thread, shared, given); };
  session_.thread().start(name, std::move(body), call);
}

Copy TopLevel::copy_globals() {
  const ThreadCode& code = shared_.marked.thread_code(engine_);
  std::vector<std::pair<std::string, Value>> lexical;
  if (assignment_ == nullptr) {
    for (const std::string& name : code.variables) {
      if (std::optional<Value> value = engine_.try_evaluate(name)) {
        lexical.emplace_back(name, std::move(*value));
      }
    }
  }
  return Copy::of_globals(engine_, lexical);
}

void TopLevel::define_and_run() {
  const ThreadCode& code = shared_.marked.thread_code(engine_);
  // Before `var` does it, which would make them impossible to protect.
  for (const std::string& name : code.constants) session_.define(name, engine_.undefined());
  Copy(std::move(assignment_->globals)).restore_globals(session_.hosts());
  engine_.run(engine_.deserialize(code.bytecode));
  run_assignment();
}

void TopLevel::protect_constants() {
  const std::vector<std::string>& names = shared_.marked.thread_code(engine_).constants;
  if (names.empty()) return;
  const Value global = engine_.global();
  const Value make_accessors = engine_.evaluate(kConstant);
  for (const std::string& name : names) {
    const Value pair =
        make_accessors.call(std::array{engine_.make(name), global.get(name.c_str())});
    global.define_accessor(name, pair.at(0), pair.at(1));
  }
}

void TopLevel::run_assignment() {
  session_.settle(engine_.undefined());
  check_pass_ended_at({});
  phase_ = Phase::running;
  protect_constants();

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
                     shared_.sources);
  }

  const Value list = Copy(std::move(assignment_->arguments)).restore(session_.hosts());
  std::vector<Value> arguments;
  for (std::uint32_t i = 0, count = list.length(); i < count; ++i) arguments.push_back(list.at(i));
  session_.settle(function.call(arguments));
}

bool TopLevel::watch_pass() {
  // An engine's first interrupt comes at once, so a busy machine alone can make that one late.
  if (!std::exchange(has_computed_, true)) return false;
  if (session_.pace().own_time() <= 2 * shared_.top_level_time + kPassGrace) return false;
  Trace trace = session_.trace_here();
  if (line_of(trace) >= line_of(overdue_trace_)) overdue_trace_ = std::move(trace);
  if (++overdue_interrupts_ > kLooks) throw_endless_pass(overdue_trace_);  // it was swallowed
  return overdue_interrupts_ == kLooks;
}

void TopLevel::check_pass() {
  if (overdue_interrupts_ > 0) throw_endless_pass(session_.trace_here());
}

void TopLevel::check_pass_ended_at(const Trace& trace) const {
  if (overdue_interrupts_ < kLooks) return;
  throw_endless_pass(line_of(trace) > line_of(overdue_trace_) ? trace : overdue_trace_);
}

void TopLevel::throw_endless_pass(const Trace& trace) const {
  throw make_error(
      "the top level does not end when a new thread runs it for its definitions; "
      "move the loop at or just after this line into main()",
      trace, shared_.sources);
}

}  // namespace sinew::js
