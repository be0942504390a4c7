#include "diagnostics/deadlock.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <sinew/cancel.hpp>

#include "diagnostics/termination.hpp"
#include "platform/sanitizers.hpp"
#include "runtime/reactor/descriptor_state.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// How many Supervision objects exist.
std::atomic<int> supervisions{0};

/// The total of all processors' switch counts, or nothing if any has work, a pending timer or a
/// blocking call in flight. Two equal totals show that no task ran in between.
std::optional<std::uint64_t> switches_if_idle(const ProcessorRegistry& processors) {
  std::uint64_t switches = 0;
  bool all_idle = true;
  processors.for_each([&](Processor& processor) {
    // A hosted processor runs on one of the program's threads, which is counted separately.
    if (processor.scheduler.is_hosted()) return;
    const std::uint32_t word = processor.flags.set(0);
    const bool sleeps =
        (word & (ProcessorFlags::kAsleep | ProcessorFlags::kWork)) == ProcessorFlags::kAsleep;
    all_idle = all_idle && (sleeps || (word & ProcessorFlags::kRetired) != 0) &&
               processor.timers.earliest() == TimePoint::max() &&
               !processor.scheduler.blocking_pool.has_calls_in_flight();
    switches += processor.load().switches;
  });
  return all_idle ? std::optional(switches) : std::nullopt;
}

/// Counts the plain threads that wait in run(), and that only their tasks could release.
std::size_t blocked_run_callers(const ProcessorRegistry& processors) {
  std::size_t count = 0;
  processors.for_each([&](Processor& processor) {
    const SchedulerState& scheduler = processor.scheduler;
    if (processor.index != 0 || scheduler.lifetime.supervisor == nullptr) return;
    const Locked locked(scheduler.lifetime.supervisor->lock);
    const bool is_about_to_stop =
        scheduler.lifetime.supervisor->is_cancelled() && !scheduler.task_counter.closed();
    if (scheduler.lifetime.supervisor->waiting && !is_about_to_stop) ++count;
  });
  return count;
}

/// Returns 0 if /proc is not available.
std::size_t threads_in_process() noexcept {
  // The folder has one link from each thread's subfolder, one from its parent and one from itself.
  struct stat folder{};
  if (stat("/proc/self/task", &folder) != 0) return 0;
  return folder.st_nlink - 2 - (has_thread_sanitizer() ? 1 : 0);
}

[[noreturn]] void die_of_deadlock(const TaskDump& dump) noexcept {
  begin_dying(0);
  std::fflush(nullptr);
  const std::optional<std::uint64_t> seed = dump.snapshots().front().task->scheduler->options.seed;
  try {
    print("sinew: deadlock" + (seed ? " with seed " + std::to_string(*seed) : "") +
          ": every task is waiting, and nothing can wake one\n" + render(dump));
  } catch (const std::bad_alloc&) {
    print("sinew: deadlock, and there is no memory with which to say more\n");
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

bool observer::may_deadlock() noexcept { return supervisions > 0; }

bool observer::look_for_deadlock() noexcept try {
  const ProcessorRegistry processors;
  const std::optional<std::uint64_t> before = switches_if_idle(processors);
  if (!before) return true;
  const std::size_t ours = Thread::count();
  const std::size_t callers = blocked_run_callers(processors);
  if (callers == 0 || threads_in_process() != std::min(ours, Thread::count()) + callers)
    return true;
  if (DescriptorState::any_is_awaited()) return false;
  // A thread may have woken a task and ended just before the threads were counted. That shows by
  // now, so check again.
  if (switches_if_idle(processors) != before || blocked_run_callers(processors) != callers)
    return true;

  const TaskDump dump(processors, nullptr);
  const auto is_stalled = [](const TaskSnapshot& snapshot) {
    return snapshot.task->scheduler->is_hosted() ||
           (snapshot.state == TaskSnapshot::State::waiting &&
            (!snapshot.may_end_by_itself || snapshot.task->daemon));
  };
  if (dump.snapshots().empty() || !std::ranges::all_of(dump.snapshots(), is_stalled)) return false;
  die_of_deadlock(dump);
} catch (const std::bad_alloc&) {
  return true;
}

Supervision::Supervision(const Scheduler& scheduler) : scheduler_(scheduler) {
  Waiter& self = current_waiter();
  const ProcessorRegistry processors;
  ++supervisions;
  if (!self.is_task && !current_deadline()) scheduler_->lifetime.supervisor = &self;
  // The scheduler may be deadlocked already, with its processors asleep.
  scheduler_->processors[0].flags.raise(ProcessorFlags::kMaintenance);
}

Supervision::~Supervision() {
  const ProcessorRegistry processors;
  --supervisions;
  scheduler_->lifetime.supervisor = nullptr;
}

}  // namespace sinew::detail
