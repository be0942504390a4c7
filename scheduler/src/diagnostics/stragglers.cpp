#include "diagnostics/stragglers.hpp"

#include "diagnostics/dump.hpp"
#include "platform/futex.hpp"

namespace sinew::detail {

void report_stragglers(const SchedulerState& scheduler, const TaskRecord* except,
                       const char* consequence) noexcept {
  const ErrnoKeeper keeper;
  print("sinew: tasks have not ended a second after they were cancelled; ");
  print(consequence);
  print("\n");
  try {
    read_symbols();
    const ProcessorRegistry directory;
    const TaskDump survey(directory, except, &scheduler);
    std::string text;
    on_roomy_stack([&] { text = render(survey); });
    print(text);
  } catch (const std::exception&) {
    print("sinew: there is no memory with which to name them\n");
  }
}

}  // namespace sinew::detail
