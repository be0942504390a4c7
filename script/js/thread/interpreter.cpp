// Creates a thread's interpreter, and serves its engine's periodic interrupts.
#include "js/thread/interpreter.hpp"

#include <sinew/cancel.hpp>

#include "js/builtins/builtins.hpp"
#include "js/thread/top_level.hpp"

namespace sinew::js {

Interpreter& Interpreter::open(script::Thread& thread, std::shared_ptr<LoadedProgram> program) {
  if (thread.attachment().has_value()) throw UsageError("JavaScript needs the thread's attachment");
  const auto interpreter = std::make_shared<Interpreter>(thread, std::move(program));
  thread.attachment() = interpreter;
  interpreter->errors.guard([&] { install_globals(*interpreter); });
  return *interpreter;
}

Interpreter::Interpreter(script::Thread& thread, std::shared_ptr<LoadedProgram> loaded)
    : Caller(thread, std::move(loaded)),
      engine({thread.stack_size(), program().memory},
             {[this] { on_interrupt(); },
              std::bind_front(&api::TimeSlicer::take_turn_stalled, &slicer()),
              [this] { errors.fail_for_memory(); }}),
      hosts(*this, engine, HostCall::dispatch),
      function_to_string(hosts.function_prototype().get("toString")) {}

DefinitionPass* Interpreter::definition_pass() const noexcept {
  return top_level != nullptr ? top_level->definition_pass() : nullptr;
}

bool Interpreter::in_definition_pass() const noexcept { return definition_pass() != nullptr; }

bool Interpreter::misses_input() const noexcept {
  if (in_definition_pass()) definition_pass()->note_missed_input();
  return in_definition_pass();
}

void Interpreter::take_turn() try {
  engine.note_progress();
  slicer().take_turn(events.may_interrupt() ? &thread() : nullptr);
} catch (const Cancelled&) {
  errors.report_activity([] { return "computing"; });
  throw;
}

void Interpreter::on_interrupt() {
  engine.check_memory();
  take_turn();
  if (top_level != nullptr) top_level->note_interrupt();
  if (events.may_interrupt()) events.run_handlers();
  if (in_definition_pass()) definition_pass()->note_interrupt();
}

}  // namespace sinew::js
