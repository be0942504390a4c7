#include <sched.h>

#include <sinew/task.hpp>

#include "processor/switch.hpp"

namespace sinew {

[[gnu::noinline]] void detail::Processor::yield_in_full(ThisThread& thread,
                                                        TaskRecord& self) noexcept {
  leave<Leaving::to_yield>(thread, self);
}

void detail::Processor::end_rotation() noexcept {
  queue_.end_rotation(*current_);
  // Pairs with is_rotating() in a task that is about to wait: its link is free from here on.
  rotate_until_.store(0, std::memory_order_release);
}

[[gnu::noinline]] static void yield_thread() {
  detail::current_waiter();
  sched_yield();
}

[[gnu::noinline, gnu::aligned(64)]] void detail::give_way() {
  ThisThread& thread = this_thread();
  if (thread.processor == nullptr) [[unlikely]] {
    return yield_thread();
  }
  thread.processor->yield(thread, static_cast<TaskRecord&>(*thread.waiter));
}

std::optional<std::size_t> current_processor() noexcept {
  const detail::Processor* const processor = detail::this_thread().processor;
  if (processor == nullptr) return std::nullopt;
  return processor->index();
}

}  // namespace sinew
