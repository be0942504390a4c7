#include "dump/deadlock.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <sinew/cancel.hpp>

#include "core/core.hpp"
#include "dump/death.hpp"
#include "dump/dump.hpp"
#include "os/sanitizers.hpp"
#include "reactor/watch.hpp"

namespace sinew::detail {
namespace {

std::atomic<int> supervisions{0};

/// The sum of all switches, if no processor has anything to do or to expect.
std::optional<std::uint64_t> stillness(const Directory& directory) {
  std::uint64_t switches = 0;
  bool is_still = true;
  directory.for_each([&](Processor& processor) {
    if (processor.core().is_hosted()) return;  // only a thread that counts for itself can run it
    const std::uint32_t word = processor.attention().set(0);
    const bool sleeps = (word & (Attention::kAsleep | Attention::kWork)) == Attention::kAsleep;
    is_still = is_still && (sleeps || (word & Attention::kRetired) != 0) &&
               processor.alarms().earliest() == TimePoint::max() &&
               !processor.core().helpers.has_calls_in_flight();
    switches += processor.glance().switches;
  });
  return is_still ? std::optional(switches) : std::nullopt;
}

/// Plain threads that are in run(), and that only their tasks could get out of it.
std::size_t resigned_callers(const Directory& directory) {
  std::size_t count = 0;
  directory.for_each([&](Processor& processor) {
    const Core& core = processor.core();
    if (processor.index() != 0 || core.supervisor == nullptr) return;
    const Locked locked(core.supervisor->lock);
    const bool is_about_to_stop = core.supervisor->is_cancelled() && !core.census.closed();
    if (core.supervisor->waiting && !is_about_to_stop) ++count;
  });
  return count;
}

/// 0 if it cannot be told.
std::size_t threads_in_process() noexcept {
  struct stat folder{};  // has a link from each of its folders, from its parent and from itself
  if (stat("/proc/self/task", &folder) != 0) return 0;
  return folder.st_nlink - 2 - (has_thread_sanitizer() ? 1 : 0);
}

[[noreturn]] void die_of_deadlock(const Survey& survey) noexcept {
  begin_dying(0);
  std::fflush(nullptr);
  const std::optional<std::uint64_t> seed = survey.sightings().front().task->core->options.seed;
  try {
    print("sinew: deadlock" + (seed ? " with seed " + std::to_string(*seed) : "") +
          ": every task is waiting, and nothing can wake one\n" + render(survey));
  } catch (const std::bad_alloc&) {
    print("sinew: deadlock, and there is no memory with which to say more\n");
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

bool may_deadlock() noexcept { return supervisions > 0; }

bool look_for_deadlock() noexcept try {
  const Directory directory;
  const std::optional<std::uint64_t> before = stillness(directory);
  if (!before) return true;
  const std::size_t ours = Thread::count();
  const std::size_t callers = resigned_callers(directory);
  if (callers == 0 || threads_in_process() != std::min(ours, Thread::count()) + callers)
    return true;
  if (Watch::any_is_awaited()) return false;
  // Whatever a thread did before it ended shows by now.
  if (stillness(directory) != before || resigned_callers(directory) != callers) return true;

  const Survey survey(directory, nullptr);
  const auto is_stalled = [](const Sighting& sighting) {
    return sighting.task->core->is_hosted() ||
           (sighting.state == Sighting::State::waiting &&
            (!sighting.may_end_by_itself || sighting.task->daemon));
  };
  if (survey.sightings().empty() || !std::ranges::all_of(survey.sightings(), is_stalled))
    return false;
  die_of_deadlock(survey);
} catch (const std::bad_alloc&) {
  return true;
}

Supervision::Supervision(const Scheduler& scheduler) : core_(scheduler) {
  Waiter& self = current_waiter();
  const Directory directory;
  ++supervisions;
  if (!self.is_task && !current_deadline()) core_->supervisor = &self;
  core_->processor(0).attention().raise(Attention::kTick);  // it may have stalled already
}

Supervision::~Supervision() {
  const Directory directory;
  --supervisions;
  core_->supervisor = nullptr;
}

}  // namespace sinew::detail
