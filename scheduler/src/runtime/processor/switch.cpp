#include "runtime/processor/switch.hpp"

#include <sched.h>

#include <sinew/task.hpp>

namespace sinew {

void detail::make_ready(TaskRecord& task, Place place) noexcept {
  Processor* const processor = this_processor();
  if (processor == nullptr || &processor->scheduler != task.scheduler ||
      (!task.movable && task.pinned_to != processor->index)) {
    return task.scheduler->processors.deliver(task);
  }
  bool is_surplus = false;
  {
    const RunQueue::Guard guard(processor->queue);
    // The scheduler loop wakes tasks for timers and descriptors, and offers work by itself.
    if (processor->queue.current() == nullptr) return processor->queue.push_woken(task);
    is_surplus = push_ready(*processor, task, place);
  }
  if (is_surplus) processor->scheduler.idle.offer_work();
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
  auto& self = static_cast<TaskRecord&>(*sinew_this_thread.waiter);
  const coro::ThreadState& state = processor->thread.state;
  processor->queue.try_yield(
      self, processor->flags,
      [&](TaskRecord& next, void* registers) {
        if (kInstrumented) return switch_to(*processor, self.context, next);
        coro::detail::jump(state, self.context, next.context, registers);
      },
      [&] { switch_away<Leaving::to_yield>(*processor, self); });
}

std::optional<std::size_t> current_processor() noexcept {
  const detail::Processor* const processor = detail::this_processor();
  if (processor == nullptr) return std::nullopt;
  return processor->index;
}

}  // namespace sinew
