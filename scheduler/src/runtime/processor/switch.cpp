#include <sched.h>

#include <sinew/task.hpp>

#include "processor/switch.hpp"

namespace sinew {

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
  Processor* const processor = sinew_this_thread.processor;
  if (processor == nullptr) [[unlikely]] {
    return yield_thread();
  }
  processor->yield(static_cast<TaskRecord&>(*sinew_this_thread.waiter));
}

std::optional<std::size_t> current_processor() noexcept {
  const detail::Processor* const processor = detail::this_processor();
  if (processor == nullptr) return std::nullopt;
  return processor->index();
}

}  // namespace sinew
