#include "runtime/scheduler/options.hpp"

#include <sched.h>

#include <sinew/errors.hpp>

#include "runtime/task/life.hpp"
#include "runtime/tls/tls_pool.hpp"

namespace sinew::detail {
namespace {

constexpr std::size_t kMostProcessors = 4096;
/// The monitor needs the one above.
constexpr int kHighestRealtimePriority = 98;

void require(bool condition, const char* message) {
  if (!condition) misuse(message);
}

}  // namespace

Options resolve(Options options) {
  require(options.processors <= kMostProcessors && options.max_processors <= kMostProcessors,
          "a scheduler can have 4096 processors at most");
  require(options.max_processors == 0 || options.max_processors >= options.processors,
          "Options::max_processors is less than Options::processors");
  require(options.realtime_priority >= 0 && options.realtime_priority <= kHighestRealtimePriority,
          "Options::realtime_priority must be from 1 to 98, or 0 for none");
  require(options.max_helpers > 0, "Options::max_helpers must be at least 1");
  for (const int cpu : options.cpus) {
    require(cpu >= 0 && cpu < CPU_SETSIZE, "Options::cpus holds a number that is no core's");
  }
  checked_stack_size(options.stack_size);

  if (options.virtual_time || options.seed) {
    require(options.processors <= 1 && options.max_processors <= 1,
            "Options::virtual_time and Options::seed need exactly one processor");
    options.processors = 1;
  }
  if (options.processors == 0) {
    options.processors = options.cpus.empty() ? usable_cores() : options.cpus.size();
    if (options.max_processors == 0) options.max_processors = kMostProcessors;
    options.processors = std::min(options.processors, options.max_processors);
  }
  if (options.max_processors == 0) options.max_processors = options.processors;
  return options;
}

ThreadPlan plan_for_processor(const Options& options, std::size_t index) {
  ThreadPlan plan{.name = "sinew-processor", .cpus = options.cpus, .realtime_priority = {}};
  // An added processor may use any of the cores, since it cannot know which the stuck one holds.
  if (!options.cpus.empty() && index < options.processors) {
    plan.cpus = {options.cpus[index % options.cpus.size()]};
  }
  if (options.realtime_priority > 0) plan.realtime_priority = options.realtime_priority;
  return plan;
}

ThreadPlan plan_for_monitor(const Options& options) {
  ThreadPlan plan{.name = "sinew-monitor", .cpus = {}, .realtime_priority = {}};
  if (options.realtime_priority > 0) plan.realtime_priority = options.realtime_priority + 1;
  return plan;
}

/// Helpers are started by processors, and must not inherit what was meant only for those.
ThreadPlan plan_for_helpers(const Options& options) {
  ThreadPlan plan{.name = "sinew-helper", .cpus = {}, .realtime_priority = {}};
  if (!options.cpus.empty()) plan.cpus = allowed_cpus();
  if (options.realtime_priority > 0) plan.realtime_priority = 0;
  return plan;
}

}  // namespace sinew::detail

std::size_t sinew::default_stack_size() noexcept {
  /// A 32-bit address space has room for only a few hundred of a thread's usual 8 MiB.
  constexpr std::size_t kMost = sizeof(void*) == 8 ? coro::kMaxStackSize : 1 << 20;
  if (!detail::hooks_are_linked) return coro::kDefaultStackSize;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t size = 0;
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return std::clamp(size, coro::kDefaultStackSize, kMost);
}
