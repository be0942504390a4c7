// Launching a task: from a new record to a ready task. launch() is the fast path, for a task with
// no options that is started by another on the same scheduler.
#include <sinew/scope.hpp>

#include "runtime/processor/switch.hpp"
#include "runtime/task/life.hpp"
#include "runtime/task/scope_access.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {
namespace {

void give_priority(TaskRecord& task, std::uint8_t priority) noexcept {
  task.base_priority.store(priority, std::memory_order_relaxed);
  task.priority.store(priority, std::memory_order_relaxed);
}

void apply(const TaskOptions& options, TaskRecord& task) {
  if (options.stack_size != 0 && options.stack_size != task.scheduler->options.stack_size) {
    task.stack_size = checked_stack_size(options.stack_size);
  }
  if (options.priority) give_priority(task, checked_priority(*options.priority));
  task.daemon = options.daemon;
  if (options.pinned || options.processor) {
    task.pinned_to = static_cast<std::uint16_t>(
        task.scheduler->processors.choose_for_pinning(options.processor).index);
    task.movable = false;
  }
}

[[gnu::always_inline]] inline void begin(TaskRecord& task, SchedulerState& scheduler) noexcept {
  task.scheduler = &scheduler;
  task.is_task = task.movable = true;
  if (Waiter* const parent = this_waiter()) {
    task.set_parent(*parent);
    give_priority(task, parent->base_priority.load(std::memory_order_relaxed));
  }
}

/// Counts the task as live, gives it an id and makes it ready. Throws Stopped during shutdown.
void admit(TaskRecord& task) {
  SchedulerState& scheduler = *task.scheduler;
  Processor* const processor = this_processor();
  const bool local = processor != nullptr && &processor->scheduler == &scheduler;
  if (local && task.movable && !task.daemon && !scheduler.task_counter.closed() &&
      !is_listened_to()) {
    return launch_here(*processor, task);
  }
  if (!local && scheduler.is_from_parent_process()) {
    throw Stopped("the scheduler's threads did not survive fork(): make a new one in the child");
  }
  if (!scheduler.task_counter.admit(task.daemon))
    throw Stopped("the scheduler has been told to stop");
  task.id = reserve_task_ids(1);
  if (is_listened_to()) observer::task_created(task);
  make_ready(task, Place::back);
}

[[gnu::noinline]] void launch_in_full(TaskRecord& task, SchedulerState* scheduler, Scope* scope,
                                      const TaskOptions* options) {
  std::optional<SchedulerReference> default_scheduler;  // which exit may free at any moment
  try {
    if (scheduler == nullptr) {
      Processor* const processor = this_processor();
      scheduler = processor != nullptr ? &processor->scheduler : &*default_scheduler.emplace();
    }
    begin(task, *scheduler);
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

void launch(TaskRecord& task, SchedulerState* scheduler, Scope* scope, const TaskOptions* options) {
  task.origin = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  Processor* const processor = this_processor();
  if (is_listened_to() || SINEW_RARELY(scheduler != nullptr) || SINEW_RARELY(options != nullptr) ||
      SINEW_RARELY(processor == nullptr) ||
      SINEW_RARELY(processor->scheduler.task_counter.closed()) ||
      SINEW_RARELY(this_waiter() != nullptr && this_waiter()->locals != nullptr)) {
    return launch_in_full(task, scheduler, scope, options);
  }
  begin(task, processor->scheduler);
  if (scope != nullptr && !ScopeAccess::try_enter(*scope, task)) {
    return launch_in_full(task, scheduler, scope, options);
  }
  launch_here(*processor, task);
}

}  // namespace sinew::detail
