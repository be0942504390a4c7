// Runs a new thread's definition pass, a statement at a time.
#include "js/thread/definition_pass.hpp"

namespace sinew::js {
namespace {

/// A statement may take this many more steps than the top level has taken in the main thread, which
/// may not have reached it yet. The interrupts are about a tenth of a second of computing.
constexpr Steps kGrace{.calls = 1000, .interrupts = 400};
/// A top level that has made more calls than this was polling, for however long it had to wait. The
/// pass need not repeat that, so the count is capped.
constexpr std::uint64_t kMaxCalls = 100'000;

bool is_reading(const HostCall& call) {
  return call.target.member->port != nullptr && call.arguments.empty();
}

std::string declaration_of(const char* keyword, const std::vector<std::string>& names) {
  std::string text = keyword + std::string(" {");
  for (const std::string& name : names) text += name + ',';
  return text + "} = this;";
}

}  // namespace

DefinitionPass::DefinitionPass(Interpreter& interpreter, Copy globals, int last_line,
                               std::function<void()> continue_on_top)
    : interpreter_(interpreter),
      engine_(interpreter.engine),
      code_(interpreter.program().thread_code(engine_)),
      merger_(engine_),
      last_line_(last_line),
      continue_on_top_(std::move(continue_on_top)),
      globals_(std::move(globals)),
      constants_(engine_.make_object()) {}

void DefinitionPass::declare() {
  const Value global = engine_.global();
  // Define the names before the `var` declarations do, since those would make them impossible to
  // remove.
  for (const auto* const names : {&code_.variables, &code_.constants}) {
    for (const std::string& name : *names) interpreter_.define(name, engine_.undefined());
  }
  globals_.restore_globals(interpreter_.hosts);
  for (const std::string& name : code_.constants) constants_.define(name, global.get(name.c_str()));
  engine_.run(engine_.deserialize(code_.declarations));
}

template <class Code>
void DefinitionPass::attempt(Code code) {
  try {
    code();
  } catch (const Thrown&) {
    engine_.take_exception();
    note_cut();
  }
}

void DefinitionPass::run() {
  if (statement_ == nullptr) declare();
  conclude_statement();
  while (next_ < code_.statements.size() && !ended_at_start_thread_) {
    statement_ = &code_.statements[next_++];
    steps_ = {};
    attempt([&] { engine_.run(engine_.deserialize(statement_->bytecode)); });
    conclude_statement();
  }
  while (engine_.has_jobs()) {
    attempt([&] {
      if (!engine_.run_job()) engine_.throw_unhandled_rejection();
    });
  }
  finish();
}

// A constant gets its starter's value at once. If it holds an object, later statements may still
// fill that in, so the starter's data is merged only at the end.
void DefinitionPass::conclude_statement() {
  if (statement_ == nullptr) return;
  readings_.clear();
  if (std::exchange(has_diverged_, false)) take_starters_data();
  for (const std::string& name : statement_->constants) {
    const Value given = constants_.get(name.c_str());
    if (JS_IsUndefined(given.raw())) continue;  // a function, or one that was not yet declared
    if (JS_IsObject(given.raw()) && HostObjects::unwrap(given) == nullptr &&
        JS_IsObject(engine_.global().get(name.c_str()).raw())) {
      has_object_constants_ = true;
    } else {
      interpreter_.define(name, given);
    }
  }
}

void DefinitionPass::take_starters_data() {
  needs_starters_data_ = true;
  merge(globals_.restore(interpreter_.hosts));
}

// A merge can fail: the program's own setters may throw, and a linked list may be too long to
// follow.
void DefinitionPass::merge(const Value& copy) {
  is_merging_ = true;
  try {
    merger_.merge(engine_.global(), copy);
  } catch (const Thrown&) {
    interpreter_.warn(
        "thread \"" + interpreter_.thread().name() +
        "\" did not get all of its starter's data: " + describe(engine_.take_exception()));
  }
  is_merging_ = false;
}

void DefinitionPass::finish() {
  if (needs_starters_data_ || has_diverged_) {
    take_starters_data();
  } else if (has_object_constants_) {
    merge(constants_);
  }
  has_ended_ = true;
  const Copy released = std::move(globals_);
  constants_ = engine_.undefined();
  readings_.clear();
  if (code_.variables.empty() && code_.constants.empty()) return;
  engine_.evaluate(declaration_of("let", code_.variables) +
                   declaration_of("const", code_.constants));
  for (const auto* const names : {&code_.variables, &code_.constants}) {
    for (const std::string& name : *names) engine_.global().remove(name);
  }
}

void DefinitionPass::note_cut() {
  has_diverged_ = true;
  if (cut_line_ == 0 && statement_ != nullptr) cut_line_ = statement_->first_line;
}

void DefinitionPass::leave_statement() {
  if (is_merging_ || statement_ == nullptr) return;
  if (!ended_at_start_thread_) note_cut();
  steps_ = {};
  frames_below_ += interpreter_.errors.trace_here().size();
  continue_on_top_();
}

std::optional<Value> DefinitionPass::intercept(const HostCall& call) {
  const std::uint64_t calls = std::min(interpreter_.program().top_level_steps.calls, kMaxCalls);
  if (++steps_.calls > calls + kGrace.calls) leave_statement();
  if (call.target.member->in_definition_pass == api::InDefinitionPass::skipped)
    return engine_.undefined();
  const auto found = readings_.find({call.target.object, call.target.member});
  if (!is_reading(call) || found == readings_.end()) return std::nullopt;
  return found->second;
}

void DefinitionPass::note_result(const HostCall& call, const Value& result) {
  if (is_reading(call)) readings_.try_emplace({call.target.object, call.target.member}, result);
}

void DefinitionPass::note_interrupt() {
  const std::uint64_t most =
      2 * interpreter_.program().top_level_steps.interrupts + kGrace.interrupts;
  if (++steps_.interrupts > most) leave_statement();
}

// The pass ends at the startThread() call that the main thread had reached. It has already passed
// the calls on earlier lines, so those do nothing.
void DefinitionPass::note_start_thread() {
  if (statement_ == nullptr || statement_->last_line < last_line_) return;
  ended_at_start_thread_ = true;
  leave_statement();
}

}  // namespace sinew::js
