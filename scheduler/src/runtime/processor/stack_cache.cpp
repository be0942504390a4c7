#include "runtime/processor/stack_cache.hpp"

#include <algorithm>

#include "runtime/scheduler/state.hpp"
#include "runtime/task/life.hpp"

namespace sinew::detail {

void StackCache::Bin::refill(std::size_t stack_size) noexcept {
  count_ = coro::Stack::take_warm(stack_size, std::span(stacks_).first(kBatch));
}

void StackCache::Bin::release(std::size_t count, bool ages_pool) noexcept {
  const std::span kept = std::span(stacks_).first(count_);
  count = std::min(count, count_);
  coro::Stack::release_all(kept.first(count), ages_pool);
  std::ranges::move(kept.subspan(count), stacks_.begin());
  count_ -= count;
}

StackCache::Bin* StackCache::bin_for(std::uint32_t stack_size) noexcept {
  // A bin of larger ones could hold much of the address space.
  constexpr std::size_t kLargestOtherSize = 4 * coro::kDefaultStackSize;
  if (stack_size == 0) return &usual_;
  if (other_.is_empty() && stack_size <= kLargestOtherSize) other_size_ = stack_size;
  return stack_size == other_size_ ? &other_ : nullptr;
}

void StackCache::recycle() noexcept {
  coro::Stack stack = std::move(vacated_);
  Bin* const bin = stack ? bin_for(vacated_size_) : nullptr;
  if (bin == nullptr) return;
  if (bin->is_full()) bin->release(kBatch, ages_pool_);
  bin->push(std::move(stack));
}

[[gnu::always_inline]] inline void StackCache::give(TaskRecord& task,
                                                    coro::Stack&& stack) noexcept {
  task.stack = std::move(stack);
  take_position(task);
  coro::prepare(task.context, task.stack, run_tasks);
}

bool StackCache::try_start(TaskRecord& task) noexcept {
  if (!needs_stack(task) || task.stack_size != 0 || usual_.is_empty()) return false;
  give(task, usual_.pop());
  return true;
}

coro::Stack StackCache::take(const TaskRecord& task, GuardRecycler& guards) {
  SchedulerState& scheduler = *task.scheduler;
  const std::size_t size = task.stack_size != 0 ? task.stack_size : scheduler.options.stack_size;
  if (Bin* const bin = bin_for(task.stack_size)) {
    if (bin->is_empty()) bin->refill(size);
    if (!bin->is_empty()) return bin->pop();
  }
  guards.make_room();
  coro::Stack stack = scheduler.events.take_stack_for(task);
  if (!stack) stack = coro::Stack(size);
  stack.raise_guard();
  return stack;
}

void StackCache::start(TaskRecord& task, GuardRecycler& guards) try {
  give(task, take(task, guards));
} catch (const std::bad_alloc&) {
  std::rethrow_exception(task.scheduler->no_memory_for_a_stack);
}

}  // namespace sinew::detail
