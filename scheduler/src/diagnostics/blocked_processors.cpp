// Detects ready tasks that can never run, because their processors are blocked on an OS lock.
//
// A task that waits while it holds a lock of its thread's, such as a std::mutex, leaves the next
// taker to block a processor. With none left for the holder, that lasts for good. It cannot be told
// from outside who holds such a lock, so this only prints a warning, when all of these hold:
//
//   - tasks are ready on a stuck processor, and the monitor has found no other for them;
//   - every thread of the process but the monitor sleeps on a futex with no timeout. One that
//     computes, sleeps for a time or awaits I/O may yet release the others;
//   - no timer will wake a task for which a processor is free.
#include <dirent.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <sinew/coro/thread_local.hpp>
#include <sinew/dump.hpp>

#include "diagnostics/error_report.hpp"
#include "platform/thread_activity.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

/// Two seconds in all: far longer than a lock is held by any thread that is not running.
constexpr Duration kCheckPeriod = std::chrono::milliseconds(250);
constexpr int kChecksToBeSure = 8;

bool all_other_threads_wait() noexcept {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(opendir("/proc/self/task"), closedir);
  if (!threads) return false;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
  while (const dirent* const entry = readdir(threads.get())) {
    const auto thread = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (thread != 0 && thread != gettid() && !waits_for_another_thread(thread)) return false;
  }
  return true;
}

/// The total of the stuck processors' switch counts, or nothing if no task is ready on any of them.
/// An unchanged total means that they have made no progress.
std::optional<std::uint64_t> switches_if_starving(const SchedulerState& scheduler) noexcept {
  std::uint64_t switches = 0;
  std::uint64_t ready = 0;
  for (const Processor& processor : scheduler.processors) {
    if (!processor.stuck) continue;
    switches += processor.queue.switches();
    ready += processor.statistics().ready;
  }
  return ready > 0 ? std::optional(switches) : std::nullopt;
}

/// Whether a timer is pending and some processor is not stuck. The monitor fires the timers of
/// stuck processors, so the task that it wakes could run, and release the lock.
bool may_be_freed_by_a_timer(const SchedulerState& scheduler) noexcept {
  bool has_timers = false;
  bool has_free_processor = false;
  for (Processor& processor : scheduler.processors) {
    has_timers = has_timers || processor.timers.earliest() != TimePoint::max();
    has_free_processor = has_free_processor || !processor.stuck;
  }
  return has_timers && has_free_processor;
}

void report_blocked_processors(const SchedulerState& scheduler) noexcept {
  print(
      "sinew: tasks are ready, but for two seconds their processors have been blocked on a lock or "
      "wait that belongs to threads, such as a std::mutex. If a task holds it, that may never end: "
      "use sinew::Mutex, or blocking().\n");
  try {
    std::string names;
    for (Processor& processor : scheduler.processors) {
      if (!processor.stuck) continue;
      processor.visit_current(
          [&](const TaskRecord& task) { names += "  " + label(task) + " is blocked\n"; });
    }
    print(names);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): dump() reports that
  }
  dump();
}

struct CheckHistory {
  TimePoint next_check;
  std::optional<std::uint64_t> switches;
  int checks_in_a_row = 0;
};
/// Each scheduler's monitor is a thread of its own.
SINEW_THREAD_LOCAL(check_history, CheckHistory);

}  // namespace

void observer::monitor_ticked(const SchedulerState& scheduler, TimePoint time) noexcept {
  auto& [next_check, switches, checks_in_a_row] = check_history.value;
  if (time < next_check) return;
  next_check = time + kCheckPeriod;
  const std::optional<std::uint64_t> before =
      std::exchange(switches, switches_if_starving(scheduler));
  const bool is_blocked = switches && switches == before && !may_be_freed_by_a_timer(scheduler) &&
                          all_other_threads_wait();
  checks_in_a_row = is_blocked ? checks_in_a_row + 1 : 0;
  if (checks_in_a_row < kChecksToBeSure) return;
  next_check = TimePoint::max();  // it is reported only once
  report_blocked_processors(scheduler);
}

}  // namespace sinew::detail
