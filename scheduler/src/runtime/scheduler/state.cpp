#include "runtime/scheduler/state.hpp"

#include <sinew/coro/shadow_stack.hpp>

#include "platform/modules.hpp"
#include "runtime/scheduler/host_driver.hpp"
#include "runtime/scheduler/options.hpp"

namespace sinew::detail {

struct NoMemory : std::bad_alloc {
  const char* what() const noexcept override { return "cannot get a stack: out of memory"; }
};

SchedulerReference::SchedulerReference(SchedulerState& state) noexcept : state_(&state) {
  ++state.references_;
}

SchedulerReference::SchedulerReference(const Scheduler& scheduler) noexcept
    : SchedulerReference(*scheduler.state_) {}

SchedulerReference::~SchedulerReference() {
  // In the child of a fork its threads are gone, perhaps with locks held, so it is left alone.
  if (state_ != nullptr && --state_->references_ == 0 && !state_->is_from_parent_process()) {
    delete state_;
  }
}

SchedulerState::SchedulerState(const Options& given, const HostOptions* hosting)
    : options(resolve(given)),
      clock(options.virtual_time, hosting != nullptr ? hosting->clock : nullptr),
      blocking_pool(plan_for_helpers(options), options.max_helpers, options.processors),
      no_memory_for_a_stack(std::make_exception_ptr(NoMemory())),
      host(hosting != nullptr ? std::make_unique<HostDriver>(*this) : nullptr) {
  if (is_second_runtime) misuse(kSecondRuntimeMessage);
  coro::refuse_shadow_stack();
  if (!host && !must_repeat()) monitor.emplace(*this);
}

SchedulerState::~SchedulerState() = default;

SchedulerReference SchedulerState::start(const Options& options) {
  current_waiter();  // now, so that waiting for the scheduler later cannot fail or allocate
  SchedulerReference state(*new SchedulerState(options, nullptr));
  try {
    state->processors.start_threads();
    if (state->monitor) state->monitor->start(plan_for_monitor(state->options));
    observer::scheduler_started(*state);
  } catch (...) {
    state->finish_stop();
    throw;
  }
  return state;
}

/// In a process that has never had a second thread, the C++ library takes a task that waits for a
/// static variable's initialiser for a recursive call, and throws.
static void leave_single_threaded_mode() noexcept {
  pthread_t thread{};
  const auto do_nothing = [](void* argument) { return argument; };
  if (pthread_create(&thread, nullptr, do_nothing, nullptr) == 0) pthread_detach(thread);
}

SchedulerReference SchedulerState::start(const HostOptions& options) {
  SchedulerReference state(
      *new SchedulerState({.processors = 1, .stack_size = options.stack_size}, &options));
  if (hooks_are_linked) leave_single_threaded_mode();
  state->processors[0].flags.set(ProcessorFlags::kIdle | ProcessorFlags::kAsleep);
  return state;
}

bool SchedulerState::is_current() const noexcept {
  if (const Processor* const current = this_processor()) return &current->scheduler == this;
  return BlockingPool::client() != nullptr && BlockingPool::client()->scheduler == this;
}

void SchedulerState::begin_stop() noexcept {
  events.close();
  // Another thread may have closed it and not yet cancelled the tasks. A processor in virtual time
  // cannot leave that to it, since it would move the clock on meanwhile.
  if (!task_counter.close() && !(clock.is_virtual() && is_current())) return;
  Wakeups wakeups;
  const auto cancel_task = [&](TaskRecord& task) { cancel(task, CancelReason::shutdown, wakeups); };
  for (Processor& each : processors) {
    each.flags.raise(ProcessorFlags::kMaintenance);
    each.visit_current(cancel_task);
  }
  for (Processor& each : processors) each.tasks.for_each(cancel_task);
}

void SchedulerState::wait_for_tasks(bool with_daemons) {
  if (host) return host->drive_until_empty(with_daemons);
  wait(TaskCounter::Emptying(task_counter, with_daemons));
}

void SchedulerState::finish_stop() noexcept {
  std::call_once(finished_, [this] {
    if (monitor) monitor->stop();
    if (!host) processors.join_threads();
    blocking_pool.stop();
    const std::unique_lock driving = host ? host->exclude() : std::unique_lock<BlockingMutex>();
    for (Processor& each : processors) each.clean_up();
    tls_pool.clear();
    coro::stop_ageing_stacks();
    events.release_dispatcher();
    observer::scheduler_stopped(*this);
  });
}

}  // namespace sinew::detail
