#include "js/thread/top_level.hpp"

#include <array>

#include "js/thread/call_text.hpp"

namespace sinew::js {
namespace {

/// Gives the two accessors of a `main` that reports its calls, whatever name they use.
constexpr const char* kWatchedMain = R"(((called, Proxy, apply, value) => [
  () => value,
  given => {
    value = typeof given != 'function' ? given : new Proxy(given, {
      apply: (target, self, list) => (called(value), apply(target, self, list))});
  }]))";

/// Abandons an engine whose thread has done its work on top of an unfinished pass.
struct Done {};

}  // namespace

TopLevel::TopLevel(Session& session, Assignment* assignment) noexcept
    : session_(session),
      engine_(session.engine()),
      shared_(session.shared()),
      assignment_(assignment) {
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
  self.pass_.emplace(self.session_, std::move(assignment.globals), assignment.last_line, [&self] {
    self.run(&TopLevel::define_and_run);
    throw Done{};
  });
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
  Value code = compile_main(engine_, *shared_.source, session_.remarker(), shared_.marked);
  if (shared_.marked.computes_main) watch_assignments_to_main();
  in_top_level_ = true;
  const Value result = engine_.run(std::move(code));
  has_reached_end_ = true;
  session_.settle(result);
  in_top_level_ = false;
  if (const Value main = find_main(); main.is_function() && !has_run(main)) {
    session_.settle(main.call());
  }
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

// It may be a `let` or a `const`, which are not on the global object.
Value TopLevel::find_main() {
  return engine_.try_evaluate("typeof main === 'function' && main").value_or(engine_.undefined());
}

bool TopLevel::has_run(const Value& function) const {
  if (has_called_main_ || entered_.empty()) return has_called_main_;
  const std::optional<int> mark = entry_mark_of(session_.edited_text_of(function).to_string());
  return mark && entered_.contains(*mark);
}

int TopLevel::last_line(const Trace& here) const {
  if (assignment_ != nullptr) return assignment_->last_line;
  return has_reached_end_ || here.empty() ? kWholeFile : here.back().location.line;
}

void TopLevel::start_thread(const std::string& name, std::string function,
                            const std::vector<Value>& arguments) {
  if (DefinitionPass* const defining = pass()) return defining->note_start_thread();
  Trace origin = session_.trace_here();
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
                   copy_globals(),      last_line(origin),
                   std::move(origin),   std::move(entry)};
  auto body = [shared = session_.shared_owner(), given = std::move(given)](
                  script::Thread& thread) mutable { run_assigned(thread, shared, given); };
  session_.thread().start(name, std::move(body), call);
}

Copy TopLevel::copy_globals() {
  const ThreadCode& code = shared_.thread_code(engine_);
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
  if (DefinitionPass* const defining = pass()) defining->run();
  const Value function = assigned_function();
  const Value list = Copy(std::move(assignment_->arguments)).restore(session_.hosts());
  std::vector<Value> arguments;
  for (std::uint32_t i = 0, count = list.length(); i < count; ++i) arguments.push_back(list.at(i));
  session_.settle(function.call(arguments));
}

Value TopLevel::assigned_function() {
  std::string cause = "it is not a function";
  try {
    Value function = engine_.evaluate('(' + assignment_->function + "\n)");
    if (function.is_function()) return function;
  } catch (const Thrown&) {
    cause = describe(engine_.take_exception());
  }
  if (pass_ && pass_->ended_at_start_thread()) {
    cause += "; define it before the top level starts the thread";
  }
  script::Error error = make_error("cannot call \"" + assignment_->function + "\": " + cause,
                                   assignment_->origin, shared_.sources);
  explain(error);
  throw script::Error(std::move(error));
}

void TopLevel::explain(script::Error& error) const {
  if (!pass_ || pass_->cut_line() == 0) return;
  error.details.push_back("this thread could not repeat the top level's statement at line " +
                          std::to_string(pass_->cut_line()) +
                          ", and lacks any functions that it would have defined");
}

}  // namespace sinew::js
