#include "diagnostics/deadlock.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <sinew/cancel.hpp>

#include "diagnostics/termination.hpp"
#include "diagnostics/dump.hpp"
#include "platform/sanitizers.hpp"
#include "runtime/reactor/descriptor_state.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

std::atomic<int> supervisions{0};

/// The sum of all switches, if no processor has anything to do or to expect.
std::optional<std::uint64_t> stillness(const ProcessorRegistry& directory) {
  std::uint64_t switches = 0;
  bool is_still = true;
  directory.for_each([&](Processor& processor) {
    if (processor.scheduler.is_hosted()) return;  // only a thread that counts for itself can run it
    const std::uint32_t word = processor.flags.set(0);
    const bool sleeps =
        (word & (ProcessorFlags::kAsleep | ProcessorFlags::kWork)) == ProcessorFlags::kAsleep;
    is_still = is_still && (sleeps || (word & ProcessorFlags::kRetired) != 0) &&
               processor.timers.earliest() == TimePoint::max() &&
               !processor.scheduler.blocking_pool.has_calls_in_flight();
    switches += processor.load().switches;
  });
  return is_still ? std::optional(switches) : std::nullopt;
}

/// Plain threads that are in run(), and that only their tasks could get out of it.
std::size_t resigned_callers(const ProcessorRegistry& directory) {
  std::size_t count = 0;
  directory.for_each([&](Processor& processor) {
    const SchedulerState& scheduler = processor.scheduler;
    if (processor.index != 0 || scheduler.lifetime.supervisor == nullptr) return;
    const Locked locked(scheduler.lifetime.supervisor->lock);
    const bool is_about_to_stop =
        scheduler.lifetime.supervisor->is_cancelled() && !scheduler.task_counter.closed();
    if (scheduler.lifetime.supervisor->waiting && !is_about_to_stop) ++count;
  });
  return count;
}

/// 0 if it cannot be told.
std::size_t threads_in_process() noexcept {
  struct stat folder{};  // has a link from each of its folders, from its parent and from itself
  if (stat("/proc/self/task", &folder) != 0) return 0;
  return folder.st_nlink - 2 - (has_thread_sanitizer() ? 1 : 0);
}

[[noreturn]] void die_of_deadlock(const TaskDump& survey) noexcept {
  begin_dying(0);
  std::fflush(nullptr);
  const std::optional<std::uint64_t> seed =
      survey.sightings().front().task->scheduler->options.seed;
  try {
    print("sinew: deadlock" + (seed ? " with seed " + std::to_string(*seed) : "") +
          ": every task is waiting, and nothing can wake one\n" + render(survey));
  } catch (const std::bad_alloc&) {
    print("sinew: deadlock, and there is no memory with which to say more\n");
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

bool observer::may_deadlock() noexcept { return supervisions > 0; }

bool observer::look_for_deadlock() noexcept try {
  const ProcessorRegistry directory;
  const std::optional<std::uint64_t> before = stillness(directory);
  if (!before) return true;
  const std::size_t ours = Thread::count();
  const std::size_t callers = resigned_callers(directory);
  if (callers == 0 || threads_in_process() != std::min(ours, Thread::count()) + callers)
    return true;
  if (DescriptorState::any_is_awaited()) return false;
  // Whatever a thread did before it ended shows by now.
  if (stillness(directory) != before || resigned_callers(directory) != callers) return true;

  const TaskDump survey(directory, nullptr);
  const auto is_stalled = [](const TaskSnapshot& sighting) {
    return sighting.task->scheduler->is_hosted() ||
           (sighting.state == TaskSnapshot::State::waiting &&
            (!sighting.may_end_by_itself || sighting.task->daemon));
  };
  if (survey.sightings().empty() || !std::ranges::all_of(survey.sightings(), is_stalled))
    return false;
  die_of_deadlock(survey);
} catch (const std::bad_alloc&) {
  return true;
}

Supervision::Supervision(const Scheduler& scheduler) : scheduler_(scheduler) {
  Waiter& self = current_waiter();
  const ProcessorRegistry directory;
  ++supervisions;
  if (!self.is_task && !current_deadline()) scheduler_->lifetime.supervisor = &self;
  scheduler_->processors[0].flags.raise(
      ProcessorFlags::kMaintenance);  // it may have stalled already
}

Supervision::~Supervision() {
  const ProcessorRegistry directory;
  --supervisions;
  scheduler_->lifetime.supervisor = nullptr;
}

}  // namespace sinew::detail
