#include "process/scheduler_registry.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <list>
#include <mutex>
#include <sinew/coro/lasting.hpp>

#include "diagnostics/error_report.hpp"
#include "diagnostics/stragglers.hpp"
#include "platform/blocking_mutex.hpp"
#include "process/exit_watchdog.hpp"
#include "process/task_threads.hpp"
#include "runtime/scheduler/state.hpp"
#include "runtime/task/scope_access.hpp"

namespace sinew::detail {
namespace {

/// How often exit() checks whether the tasks have ended: too short to be noticed as a delay.
constexpr Duration kExitPoll = std::chrono::microseconds(200);
/// The time limit for reporting stragglers. Symbol tables can be large and a disk slow, and the
/// write blocks if nobody reads standard error.
constexpr std::chrono::seconds kTimeForReport{20};
/// The time limit for exit handlers and static destructors once tasks have been halted. They may
/// need a lock that a halted task holds.
constexpr std::chrono::seconds kTimeAfterHalting{5};

struct Schedulers {
  /// Those that exit() has to stop.
  std::list<SchedulerReference> running;
  /// Those that exit() has to free: the default one, and those from Scheduler::create().
  std::list<std::unique_ptr<Scheduler>> kept;
  Scheduler* default_scheduler = nullptr;
};

struct Registry {
  Registry() noexcept;

  /// For schedulers that can be neither stopped nor freed. They stay reachable, so that a leak
  /// checker does not report them.
  void abandon(Schedulers& schedulers) noexcept {
    abandoned.running.splice(abandoned.running.end(), schedulers.running);
    abandoned.kept.splice(abandoned.kept.end(), schedulers.kept);
    schedulers.default_scheduler = nullptr;
  }

  /// Guards the three fields that follow.
  BlockingMutex mutex;
  Schedulers current;
  Schedulers abandoned;
  /// The atexit handler is registered, and tasks have not been ended since.
  bool handler_is_pending = false;
  /// exit() has already dealt with the task, if any, whose blocking() call it came from. Only the
  /// exiting thread uses this.
  bool has_seen_caller = false;
  /// The thread that is in exit(), or 0.
  std::atomic<pid_t> exiting_thread{0};
};

[[gnu::init_priority(coro::kLoadSecond)]] coro::NoDestructor<Registry> registry;

void reset_in_child() noexcept {
  ++fork_generation;
  Thread::note_fork();
  registry->abandon(registry->current);
  registry->handler_is_pending = false;
  registry->exiting_thread = 0;
  // The task that forked becomes a plain thread. Otherwise its next wait would run the child's
  // copies of the parent's other tasks.
  if (this_processor() != nullptr && !this_processor()->scheduler.is_hosted()) {
    this_thread() = kPlainThread;
  }
  registry->mutex.unlock();
}

Registry::Registry() noexcept {
  pthread_atfork([] { registry->mutex.lock(); }, [] { registry->mutex.unlock(); }, reset_in_child);
  note_main_thread();
}

/// Returns the task that called exit(), directly or through blocking(), or null. If the caller is a
/// processor's thread, the processor gets a new thread, so that its other tasks can unwind.
TaskRecord* detach_calling_task() {
  Processor* const processor = this_processor();
  if (processor == nullptr)
    return std::exchange(registry->has_seen_caller, true) ? nullptr : BlockingPool::client();
  if (processor->scheduler.is_hosted()) return nullptr;
  auto* const task = static_cast<TaskRecord*>(this_waiter());
  try {
    processor->scheduler.processors.replace_calling_thread();
  } catch (const std::exception& error) {
    report(error.what());
  }
  return task;
}

/// Waits until the scheduler has no task but the one that is in exit(). Returns false if `limit`
/// comes first.
bool poll_for_unwinding(const SchedulerState& scheduler, const TaskRecord* exiting,
                        TimePoint limit) noexcept {
  const std::uint64_t spared = exiting != nullptr && exiting->scheduler == &scheduler ? 1 : 0;
  while (scheduler.task_counter.count(true) > spared) {
    if (scheduler.lifetime.is_overdue || steady_now() >= limit) return false;
    FutexWord never_woken{0};  // not nanosleep(), which sinew::hook would turn into a switch
    futex_wait(never_woken, 0, steady_now() + kExitPoll);
  }
  return true;
}

/// The atexit handler. Tasks have ended already, unless a plain thread other than the main one is
/// exiting, or a destructor has made another scheduler.
void stop_all_at_exit() {
  end_tasks_for_exit();
  std::list<std::unique_ptr<Scheduler>> kept;  // destroyed after the mutex is unlocked
  const std::lock_guard lock(registry->mutex);
  kept.swap(registry->current.kept);
}

}  // namespace

void end_tasks_for_exit() noexcept {
  Schedulers schedulers;
  {
    const std::lock_guard lock(registry->mutex);
    registry->handler_is_pending = false;
    registry->exiting_thread = gettid();
    registry->current.default_scheduler = nullptr;       // a destructor that needs one gets another
    schedulers.running.swap(registry->current.running);  // not a copy: memory may be out
    if (schedulers.running.empty()) return;
  }

  TaskRecord* const exiting = detach_calling_task();
  for (const SchedulerReference& scheduler : schedulers.running) {
    scheduler->lifetime.left_to_exit = true;
    scheduler->begin_stop();
  }
  if (exiting != nullptr) {
    exiting->scheduler->events.abandon_call_of(*exiting);
    if (exiting->scope() != nullptr) ScopeAccess::leave(*exiting->scope(), *exiting);
  }

  const TimePoint limit = steady_now() + kShutdownGracePeriod;
  bool all_ended = true;
  for (const SchedulerReference& scheduler : schedulers.running) {
    if (poll_for_unwinding(*scheduler, exiting, limit)) continue;
    all_ended = false;
    limit_time_for_exit(kTimeForReport);
    report_stragglers(*scheduler, exiting, "exiting without them");
  }
  if (all_ended) {
    for (const SchedulerReference& scheduler : schedulers.running) scheduler->finish_stop();
    return;
  }
  // A task that is left may be in the middle of using any scheduler, so none is freed.
  const std::lock_guard lock(registry->mutex);
  halt_task_threads();
  for (const SchedulerReference& scheduler : schedulers.running) {
    scheduler->processors.detach_threads();
  }
  limit_time_for_exit(kTimeAfterHalting);
  registry->abandon(registry->current);
  registry->abandon(schedulers);
}

SchedulerReference current_or_default_scheduler() {
  if (const Processor* const processor = this_processor())
    return SchedulerReference(processor->scheduler);
  std::unique_ptr<Scheduler> made;  // stopped on the way out, if another thread was quicker
  std::unique_lock lock(registry->mutex);
  if (registry->current.default_scheduler == nullptr) {
    const pid_t exiting = registry->exiting_thread;
    if (exiting != 0 && exiting != gettid()) throw Stopped("the process is exiting");
    lock.unlock();
    made = std::make_unique<Scheduler>();
    lock.lock();
  }
  if (registry->current.default_scheduler == nullptr) {
    registry->current.default_scheduler =
        registry->current.kept.emplace_back(std::move(made)).get();
    std::atexit(stop_all_at_exit);
  }
  return SchedulerReference(*registry->current.default_scheduler);
}

SchedulerReference::SchedulerReference() : SchedulerReference(current_or_default_scheduler()) {}

void observer::scheduler_started(SchedulerState& scheduler) {
  const std::lock_guard lock(registry->mutex);
  registry->current.running.emplace_back(scheduler);
  if (!std::exchange(registry->handler_is_pending, true)) std::atexit(stop_all_at_exit);
}

void observer::scheduler_stopped(SchedulerState& scheduler) noexcept {
  {
    const std::lock_guard lock(registry->mutex);
    registry->current.running.remove_if(
        [&](const SchedulerReference& each) { return &*each == &scheduler; });
    if (!registry->current.running.empty()) return;
  }
  trim_blocks();
  coro::trim_stacks();
}

Scheduler& keep_until_exit(std::unique_ptr<Scheduler> scheduler) {
  const std::lock_guard lock(registry->mutex);
  // The handler is registered again for each scheduler, so that the scheduler is freed before any
  // older static object is destroyed.
  std::atexit(stop_all_at_exit);
  return *registry->current.kept.emplace_back(std::move(scheduler));
}

void block_if_another_thread_exits() noexcept {
  const pid_t exiting = registry->exiting_thread;
  if (exiting == 0 || exiting == gettid() || gettid() != getpid()) return;
  while (true) pause();
}

}  // namespace sinew::detail
