#include "dump/blockage.hpp"

#include <dirent.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <sinew/dump.hpp>

#include "core/core.hpp"
#include "dump/dump.hpp"
#include "os/thread_activity.hpp"
#include "program/report.hpp"

namespace sinew::detail {
namespace {

/// Two seconds in all: far longer than a lock is held by any thread that is not running.
constexpr Duration kLookPeriod = std::chrono::milliseconds(250);
constexpr int kLooksToBeSure = 8;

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

/// The sum of the stuck processors' switches, if tasks are ready on any of them.
std::optional<std::uint64_t> hold_up(const Core& core) noexcept {
  std::uint64_t switches = 0;
  std::uint64_t ready = 0;
  for (const Processor& processor : core.processors()) {
    if (!processor.stuck) continue;
    switches += processor.switches();
    ready += processor.statistics().ready;
  }
  return ready > 0 ? std::optional(switches) : std::nullopt;
}

/// Whether a stuck processor has a timer, which the monitor would ring for a working one to act on.
bool may_be_freed_by_a_timer(const Core& core) noexcept {
  bool has_alarms = false;
  bool has_room = false;
  for (Processor& processor : core.processors()) {
    has_alarms = has_alarms || processor.alarms().earliest() != TimePoint::max();
    has_room = has_room || !processor.stuck;
  }
  return has_alarms && has_room;
}

void report_blockage(const Core& core) noexcept {
  print(
      "sinew: tasks are ready, but for two seconds their processors have been blocked on a lock or "
      "wait that belongs to threads, such as a std::mutex. If a task holds it, that may never end: "
      "use sinew::Mutex, or blocking().\n");
  try {
    std::string names;
    for (Processor& processor : core.processors()) {
      if (!processor.stuck) continue;
      processor.visit_current(
          [&](const TaskRecord& task) { names += "  " + label(task) + " is blocked\n"; });
    }
    print(names);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the dump says so
  }
  dump();
}

}  // namespace

void BlockageWatch::tick(const Core& core, TimePoint time) noexcept {
  if (time < next_look_) return;
  next_look_ = time + kLookPeriod;
  const std::optional<std::uint64_t> before = std::exchange(switches_, hold_up(core));
  const bool is_blocked = switches_ && switches_ == before && !may_be_freed_by_a_timer(core) &&
                          all_other_threads_wait();
  looks_ = is_blocked ? looks_ + 1 : 0;
  if (looks_ < kLooksToBeSure) return;
  next_look_ = TimePoint::max();
  report_blockage(core);
}

}  // namespace sinew::detail
