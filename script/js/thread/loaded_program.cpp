#include "js/thread/loaded_program.hpp"

namespace sinew::js {

Shared::Shared(std::shared_ptr<const Source> file, Options settings)
    : source(std::move(file)),
      options(std::move(settings)),
      virtual_time(options.virtual_time || time_is_virtual()),
      memory(std::make_shared<Allowance>(Allowance{options.memory_limit})),
      random(options.seed),
      calendar_at_start_(virtual_time || options.clock_starts_at_zero
                             ? Duration::zero()
                             : std::chrono::system_clock::now().time_since_epoch()) {
  if (source) sources.emplace(source->file(), source);
}

// Compiling gives way to other threads, but only the main one exists before this has returned.
const ThreadCode& Shared::thread_code(Engine& engine) {
  return thread_code_ ? *thread_code_ : thread_code_.emplace(ThreadCode::of(engine, marked));
}

double Shared::time() const noexcept {
  using std::chrono::floor;
  using std::chrono::milliseconds;
  return static_cast<double>(
      (floor<milliseconds>(calendar_at_start_) + floor<milliseconds>(now() - began_)).count());
}

}  // namespace sinew::js
