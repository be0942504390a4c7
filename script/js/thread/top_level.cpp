// The bodies of a program's threads: running the top level, deciding whether to call `main`, and
// starting further threads.
#include "js/thread/top_level.hpp"

#include <array>

namespace sinew::js {
namespace {

/// For a `main` that cannot be instrumented: returns the getter and the setter of a global `main`
/// that wraps its function in a proxy, which reports calls by any name.
constexpr const char* kWatchedMain = R"(((called, Proxy, apply, value) => [
  () => value,
  given => {
    value = typeof given != 'function' ? given : new Proxy(given, {
      apply: (target, self, list) => (called(value), apply(target, self, list))});
  }]))";

/// Is thrown to abandon the engine, when a thread has finished its work on top of a statement that
/// was cut short.
struct Done {};

/// An expression by which another engine can find its own version of the function.
std::string expression_for(const Value& function) {
  Engine& engine = function.engine();
  // A `const` is not on the global object, so the function's own name is the only way to find one.
  std::string own_name = function.get("name").to_string();
  if (const auto found = engine.try_evaluate(own_name); found && found->same_as(function)) {
    return own_name;
  }
  const Value global = engine.global();
  const PropertyKeys keys(global, 0);
  for (const JSPropertyEnum& key : keys.all()) {
    if (global.get(key.atom).same_as(function)) return keys.name(key.atom).to_string();
  }
  engine.throw_error(
      JS_ThrowTypeError,
      "startThread needs a global function, as each thread makes its own from the file");
}

}  // namespace

TopLevel::TopLevel(Interpreter& interpreter, StartRequest* request) noexcept
    : interpreter_(interpreter),
      engine_(interpreter.engine),
      program_(interpreter.program()),
      request_(request) {
  interpreter.top_level = this;
}

void TopLevel::run_main(script::Thread& thread, std::shared_ptr<LoadedProgram> program) {
  TopLevel self(Interpreter::open(thread, std::move(program)), nullptr);
  self.run(&TopLevel::run_top_level_and_main);
}

void TopLevel::run_started(script::Thread& thread, std::shared_ptr<LoadedProgram> program,
                           StartRequest& request) {
  TopLevel self(Interpreter::open(thread, std::move(program)), &request);
  self.interpreter_.errors.started_as = std::move(request.started_as);
  self.definition_pass_.emplace(self.interpreter_, std::move(request.globals), request.last_line,
                                [&self] {
                                  self.run(&TopLevel::define_and_run);
                                  throw Done{};
                                });
  self.run(&TopLevel::define_and_run);
}

void TopLevel::run(void (TopLevel::*body)()) {
  try {
    interpreter_.errors.guard([&] { (this->*body)(); });
    interpreter_.thread().linger();
  } catch (const Done&) {
    return;
  } catch (const Cancelled&) {
    // If the thread was in a binding or was computing, it has reported that already.
    interpreter_.errors.report_activity([] { return "waiting for its signals"; });
    throw;
  }
}

void TopLevel::run_top_level_and_main() {
  Value code = compile_main(engine_, *program_.source, interpreter_, program_.instrumented);
  if (program_.instrumented.computes_main) watch_assignments_to_main();
  in_top_level_ = true;
  const Value result = engine_.run(std::move(code));
  has_reached_end_ = true;
  // The value of the last statement may be a pending promise. It is awaited before `main` only if
  // its continuations may define or call `main`, as in `setUp().then(main)`.
  const bool main_first =
      result.is_pending_promise() && !program_.instrumented.uses_main && find_main().is_function();
  interpreter_.events.settle(main_first ? engine_.undefined() : result);
  in_top_level_ = false;
  if (const Value main = find_main(); main.is_function() && !has_run(main)) {
    interpreter_.events.settle(main.call());
  }
  if (main_first) interpreter_.events.settle(result);
}

void TopLevel::watch_assignments_to_main() {
  const Value global = engine_.global();
  const Value accessors = engine_.evaluate(kWatchedMain)
                              .call(std::array{engine_.make(0).get(kMainHook), global.get("Proxy"),
                                               global.get("Reflect").get("apply")});
  global.define_accessor("main", accessors.at(0), accessors.at(1));
}

void TopLevel::note_call(const Value& callee) {
  if (in_top_level_ && callee.same_as(find_main())) has_called_main_ = true;
}

void TopLevel::note_entry(int place) {
  if (in_top_level_) entered_.insert(place);
}

// `main` may be a `let` or a `const`, which are not on the global object, so it is evaluated.
Value TopLevel::find_main() {
  return engine_.try_evaluate("typeof main === 'function' && main").value_or(engine_.undefined());
}

bool TopLevel::has_run(const Value& function) const {
  if (has_called_main_ || entered_.empty()) return has_called_main_;
  const std::optional<int> place =
      entry_place_of(interpreter_.function_to_string.call(function, {}).to_string());
  return place && entered_.contains(*place);
}

int TopLevel::last_line(const Trace& here) const {
  if (request_ != nullptr) return request_->last_line;
  return has_reached_end_ || here.empty() ? kWholeFile : here.back().location.line;
}

void TopLevel::start_thread(const std::string& name, const Value& function,
                            std::span<const JSValue> arguments) {
  if (DefinitionPass* const pass = definition_pass()) return pass->note_start_thread();
  std::string expression = function.is_function() ? expression_for(function) : function.to_string();
  Trace origin = interpreter_.errors.trace_here();
  const script::Location call = location_of(origin);
  const Value list = engine_.make_array();
  for (std::uint32_t i = 0; i < arguments.size(); ++i) list.define(i, engine_.borrow(arguments[i]));
  std::string entry = "started as " + call_text(engine_, expression, arguments) + " by thread \"" +
                      interpreter_.thread().name() + "\", line " + std::to_string(call.line);
  if (call.file != program_.source->file()) entry += " of " + call.file;
  StartRequest given{std::move(expression), Copy::of(list, program_.options.message_depth + 1),
                     copy_globals(),        last_line(origin),
                     std::move(origin),     std::move(entry)};
  auto body = [program = program_.shared_from_this(), given = std::move(given)](
                  script::Thread& thread) mutable { run_started(thread, program, given); };
  interpreter_.thread().start(name, std::move(body), call);
}

Copy TopLevel::copy_globals() {
  const ThreadCode& code = program_.thread_code(engine_);
  std::vector<std::pair<std::string, Value>> lexical;
  for (const auto* const names : {&code.variables, &code.constants}) {
    for (const std::string& name : *names) {
      if (std::optional<Value> value = engine_.try_evaluate(name)) {
        lexical.emplace_back(name, std::move(*value));
      }
    }
  }
  return Copy::of_globals(engine_, lexical);
}

void TopLevel::define_and_run() {
  if (DefinitionPass* const pass = definition_pass()) pass->run();
  const Value function = requested_function();
  const Value list = Copy(std::move(request_->arguments)).restore(interpreter_.hosts);
  std::vector<Value> arguments;
  for (std::uint32_t i = 0, count = list.length(); i < count; ++i) arguments.push_back(list.at(i));
  interpreter_.events.settle(function.call(arguments));
}

Value TopLevel::requested_function() {
  std::string cause = "it is not a function";
  try {
    Value function = engine_.evaluate('(' + request_->function + "\n)");
    if (function.is_function()) return function;
  } catch (const Thrown&) {
    cause = describe(engine_.take_exception());
  }
  if (definition_pass_ && definition_pass_->ended_at_start_thread()) {
    cause += "; define it before the top level starts the thread";
  }
  script::Error error = make_error("cannot call \"" + request_->function + "\": " + cause,
                                   request_->origin, program_.sources);
  explain(error);
  throw script::Error(std::move(error));
}

void TopLevel::explain(script::Error& error) const {
  if (!definition_pass_ || definition_pass_->cut_line() == 0) return;
  error.details.push_back("this thread could not repeat the top level's statement at line " +
                          std::to_string(definition_pass_->cut_line()) +
                          ", and lacks any functions that it would have defined");
}

}  // namespace sinew::js
