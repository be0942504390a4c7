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
    const ProcessorRegistry processors;
    const TaskDump dump(processors, except, &scheduler);
    on_large_stack([&] { print(render(dump)); });
  } catch (const std::exception&) {
    print("sinew: there is no memory with which to name them\n");
  }
}

}  // namespace sinew::detail
