#include <sched.h>

#include <sinew/task.hpp>

#include "processor/switch.hpp"

namespace sinew {

detail::PendingSwitch detail::begin_yield() noexcept {
  ThisThread& thread = this_thread();
  if (thread.processor == nullptr) [[unlikely]] {
    sched_yield();
    return {};
  }
  return thread.processor->leave<Processor::Leaving::to_yield>(
      thread, static_cast<TaskRecord&>(*thread.waiter));
}

std::optional<std::size_t> current_processor() noexcept {
  const detail::Processor* const processor = detail::this_thread().processor;
  if (processor == nullptr) return std::nullopt;
  return processor->index();
}

}  // namespace sinew
