// What the threads of one run of a JavaScript program have in common: the state that any language
// has, and the program's text and compiled code.
#pragma once

#include "api/program_state.hpp"
#include "js/source/thread_code.hpp"
#include "js/thread/trace.hpp"

namespace sinew::js {

/// A measure of how long code has run that does not depend on the machine's speed.
struct Steps {
  std::uint64_t calls = 0;       // of bindings
  std::uint64_t interrupts = 0;  // of the engine, which come after a fixed amount of work
};

class LoadedProgram : public api::ProgramState, public std::enable_shared_from_this<LoadedProgram> {
 public:
  /// `file` is null for direct commands.
  LoadedProgram(std::shared_ptr<const Source> file, const Options& given);

  /// The code that new threads run. It is compiled from `instrumented` on first use.
  [[nodiscard]] const ThreadCode& thread_code(Engine& engine);

  const std::shared_ptr<const Source> source;
  const Options options;
  /// The program's file and the files that it has included, to quote in errors.
  Sources sources;
  InstrumentedFile instrumented;
  /// The steps that the top level has taken in the main thread so far. They bound a definition
  /// pass.
  Steps top_level_steps;

 private:
  const Preemption preemption_;
  std::optional<ThreadCode> thread_code_;
};

}  // namespace sinew::js
