// A program's clock, and the signals that its threads share.
#include "api/program_state.hpp"

namespace sinew::api {

ProgramState::ProgramState(Settings given)
    : settings(std::move(given)),
      memory(std::make_shared<MemoryQuota>(MemoryQuota{settings.memory_limit})),
      random(settings.seed),
      calendar_at_start_(settings.virtual_time || settings.clock_starts_at_zero
                             ? Duration::zero()
                             : std::chrono::system_clock::now().time_since_epoch()) {}

double ProgramState::time() const noexcept {
  using std::chrono::floor;
  using std::chrono::milliseconds;
  return static_cast<double>(
      (floor<milliseconds>(calendar_at_start_) + floor<milliseconds>(now() - began_)).count());
}

const SharedSignal& ProgramState::signal(const void* object, std::string_view name,
                                         script::Signal::Source source) {
  using Signals = std::map<std::pair<const void*, std::string_view>, SharedSignal>;
  SharedSignal& found = state<Signals>()[{object, name}];
  if (!found) found = std::make_shared<script::Signal>(std::move(source));
  return found;
}

}  // namespace sinew::api
