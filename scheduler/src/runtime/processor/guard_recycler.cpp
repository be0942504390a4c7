#include "runtime/processor/guard_recycler.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// So many of a processor's tasks keep their guards even while these are scarce. Otherwise a few
/// busy tasks would take each other's at every switch, if another scheduler had all the rest.
constexpr std::size_t kKeptGuards = 64;
/// More than one, so that the count comes back down after a search has failed.
constexpr int kLoweredForEachRaised = 2;

/// The caller keeps the task from being dispatched.
bool lower_guard_if_suspended(TaskRecord& task) noexcept {
  if (!is_resumable(task) || !task.stack.lower_guard()) return false;
  task.stack.saved_registers() = task.context.registers.load(std::memory_order_relaxed);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  task.context.registers.store(reinterpret_cast<void*>(kNeedsGuard), std::memory_order_release);
  return true;
}

bool lower_guard_if_parked_or_ready(TaskRecord& task) noexcept {
  if (!is_resumable(task)) return false;
  if (const std::uint16_t index = task.queue_index(); index != kNoProcessor) {
    RunQueue& queue = task.scheduler->processors[index].queue;
    const RunQueue::Guard guard(queue);
    return queue.holds(task) && lower_guard_if_suspended(task);
  }
  const Locked locked(task.lock);
  return task.waiting && lower_guard_if_suspended(task);
}

}  // namespace

void GuardRecycler::make_room() noexcept {
  for (int lowered = 0; lowered < kLoweredForEachRaised; ++lowered) {
    const coro::GuardSupply supply = coro::guard_supply();
    if (supply == coro::GuardSupply::ample) return;
    const bool is_exhausted = supply == coro::GuardSupply::exhausted;
    if (is_exhausted) processor_.stacks.clear();
    const std::size_t kept = is_exhausted ? 0 : kKeptGuards;
    if (!take_from_registries(kept)) return;
  }
}

void GuardRecycler::note_yield(TaskRecord& self) noexcept {
  if (self.registry == kNoProcessor && coro::guard_supply() != coro::GuardSupply::ample) {
    processor_.tasks.add(self);
  }
}

void GuardRecycler::restore(TaskRecord& task) {
  make_room();
  task.stack.raise_guard();
  task.context.registers.store(task.stack.saved_registers(), std::memory_order_relaxed);
  if (task.registry != kNoProcessor) {
    task.scheduler->processors[task.registry].tasks.note_guard_raised(task);
  }
}

bool GuardRecycler::take_from_registries(std::size_t kept) noexcept {
  const ProcessorSet& processors = processor_.scheduler.processors;
  const std::size_t count = processors.size();
  for (std::size_t tried = 0; tried < count; ++tried) {
    TaskRegistry& registry = processors[next_registry_++ % count].tasks;
    if (registry.take_guard(kept, lower_guard_if_parked_or_ready)) return true;
  }
  return false;
}

}  // namespace sinew::detail
