// Sets up a run of a JavaScript program from its options.
#include "js/thread/loaded_program.hpp"

namespace sinew::js {

LoadedProgram::LoadedProgram(std::shared_ptr<const Source> file, const Options& given)
    : ProgramState({file ? file->file() : std::string(), given.virtual_time || time_is_virtual(),
                    given.clock_starts_at_zero, given.seed, given.memory_limit, given.print_limit,
                    given.encoding, given.data}),
      source(std::move(file)),
      options(given) {
  if (source) sources.emplace(source->file(), source);
}

// Compiling may yield to other threads, but only the main thread exists until the first call has
// returned, so the code is never compiled twice.
const ThreadCode& LoadedProgram::thread_code(Engine& engine) {
  return thread_code_ ? *thread_code_ : thread_code_.emplace(ThreadCode::of(engine, instrumented));
}

}  // namespace sinew::js
