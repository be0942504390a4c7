// From a new record to a ready task.
#include <sinew/scope.hpp>

#include "dump/listeners.hpp"
#include "processor/switch.hpp"
#include "program/registry.hpp"
#include "task/life.hpp"
#include "task/scope_access.hpp"
#include "wait/waiter.hpp"

namespace sinew::detail {
namespace {

void give_priority(TaskRecord& task, std::uint8_t priority) noexcept {
  task.base_priority.store(priority, std::memory_order_relaxed);
  task.priority.store(priority, std::memory_order_relaxed);
}

void apply(const TaskOptions& options, TaskRecord& task) {
  if (options.stack_size != 0 && options.stack_size != task.core->options.stack_size) {
    task.stack_size = checked_stack_size(options.stack_size);
  }
  if (options.priority) give_priority(task, checked_priority(*options.priority));
  task.daemon = options.daemon;
  if (options.pinned || options.processor) {
    task.pinned_to = &task.core->processor_for_pinning(options.processor);
    task.movable = false;
  }
}

[[gnu::always_inline]] inline void begin(TaskRecord& task, Core& core) noexcept {
  task.core = &core;
  task.is_task = task.movable = true;
  if (const Waiter* const parent = this_waiter()) {
    give_priority(task, parent->base_priority.load(std::memory_order_relaxed));
  }
}

void admit(TaskRecord& task) {
  Core& core = *task.core;
  Processor* const processor = this_processor();
  const bool local = processor != nullptr && &processor->core() == &core;
  if (local && task.movable && !task.daemon && !core.census.closed() && !is_listened_to()) {
    return processor->launch(task);
  }
  if (!local && core.is_from_parent_process()) {
    throw Stopped("the scheduler's threads did not survive fork(): make a new one in the child");
  }
  if (!core.census.admit(task.daemon)) throw Stopped("the scheduler has been told to stop");
  task.id = reserve_task_ids(1);
  if (is_listened_to()) tell_of_creation(task);
  make_ready(task, Processor::Place::back);
}

[[gnu::noinline]] void launch_in_full(TaskRecord& task, Core* core, Scope* scope,
                                      const TaskOptions* options) {
  std::optional<CoreReference> default_core;  // which exit may free at any moment
  try {
    if (core == nullptr) {
      Processor* const processor = this_processor();
      core = processor != nullptr ? &processor->core() : &*default_core.emplace();
    }
    begin(task, *core);
    if (options != nullptr) apply(*options, task);
    if (const Waiter* const parent = this_waiter()) inherit_locals(*parent, task);
    if (scope != nullptr) ScopeAccess::enter(*scope, task);
    admit(task);
  } catch (...) {
    discard(task);
    throw;
  }
}

}  // namespace

std::uint64_t reserve_task_ids(std::uint64_t count) noexcept {
  static std::atomic<std::uint64_t> next{1};
  return next.fetch_add(count, std::memory_order_relaxed);
}

std::uint32_t checked_stack_size(std::size_t size) {
  try {
    coro::check_stack_size(size);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
  return static_cast<std::uint32_t>(size);
}

void launch(TaskRecord& task, Core* core, Scope* scope, const TaskOptions* options) {
  task.origin = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  Processor* const processor = this_processor();
  if (is_listened_to() || SINEW_RARELY(core != nullptr) || SINEW_RARELY(options != nullptr) ||
      SINEW_RARELY(processor == nullptr) || SINEW_RARELY(processor->core().census.closed()) ||
      SINEW_RARELY(this_waiter() != nullptr && this_waiter()->locals != nullptr)) {
    return launch_in_full(task, core, scope, options);
  }
  begin(task, processor->core());
  if (scope != nullptr && !ScopeAccess::try_enter(*scope, task)) {
    return launch_in_full(task, core, scope, options);
  }
  processor->launch(task);
}

}  // namespace sinew::detail
