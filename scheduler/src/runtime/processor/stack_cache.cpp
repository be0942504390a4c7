#include "runtime/processor/stack_cache.hpp"

#include "runtime/scheduler/state.hpp"
#include "runtime/task/life.hpp"

namespace sinew::detail {

void StackCache::recycle() noexcept {
  coro::Stack stack = std::move(vacated_);
  if (!stack) return;
  if (stack.needs_guarding()) return stack.lower_guard();
  if (may_keep_vacated_) spares_[count_++] = std::move(stack);
}

bool StackCache::try_start(TaskRecord& task) noexcept {
  if (!needs_stack(task) || task.stack_size != 0 || count_ == 0) return false;
  task.stack = std::move(spares_[--count_]);
  take_position(task);
  coro::prepare(task.context, task.stack, run_tasks);
  return true;
}

void StackCache::start(TaskRecord& task) try {
  if (try_start(task)) return;
  SchedulerState& scheduler = *task.scheduler;
  coro::Stack stack = scheduler.events.take_stack_for(task);
  if (!stack)
    stack = coro::Stack(task.stack_size != 0 ? task.stack_size : scheduler.options.stack_size);
  if (stack.needs_guarding()) {
    scheduler.note_roaming_guards();
    stack.raise_guard();
  }
  task.stack = std::move(stack);
  take_position(task);
  coro::prepare(task.context, task.stack, run_tasks);
} catch (const std::bad_alloc&) {
  std::rethrow_exception(task.scheduler->no_memory_for_a_stack);
}

}  // namespace sinew::detail
