#include "runtime/scheduler/thread_policy.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {
namespace {

using namespace std::chrono_literals;

/// Long enough that a task which blocks again and again does not cost a new thread each time.
constexpr Duration kRetireAfter = 100ms;
/// While computations end more often than this, new tasks wait for one of them, not for a thread.
constexpr Duration kLastPlaceAfter = 100ms;
constexpr Duration kAnotherReservedAfter = 1s;
/// Bounds how long the monitor holds a queue's lock. Woken tasks are at the end of their level.
constexpr std::size_t kLongestSearch = 1 << 16;

bool is_working(Processor& processor) noexcept {
  return !processor.stuck && !processor.flags.has(ProcessorFlags::kDismissed);
}

bool has_backlog(Processor& processor) noexcept {
  return processor.stuck && processor.load().waiting > 0;
}

std::size_t limit_for(const Options& options) {
  if (options.max_processors == options.processors) return 0;
  return 2 *
         std::max(options.processors, options.cpus.empty() ? usable_cores() : options.cpus.size());
}

/// Moves the first task that `wanted` accepts from a stuck processor to `taken`.
template <class Wanted>
bool take_from_stuck(SchedulerState& scheduler, TaskList& taken, Wanted wanted) noexcept {
  for (Processor& processor : scheduler.processors) {
    if (!processor.stuck || processor.load().waiting == 0) continue;
    std::size_t seen = 0;
    processor.give_up_chosen(taken, [&](const TaskRecord& task) {
      if (!taken.empty() || ++seen > kLongestSearch) return Choice::stop;
      return wanted(task) ? Choice::take : Choice::leave;
    });
    if (!taken.empty()) return true;
  }
  return false;
}

}  // namespace

/// The processors that are not blocked, at one tick.
struct ThreadPolicy::Load {
  std::size_t working = 0;    // general ones
  std::size_t computing = 0;  // general ones, dismissed or not
  std::size_t dismissed_computing = 0;
  std::size_t reserved_computing = 0;
  Processor* reserved = nullptr;  // one that is working, and idle if any is
  TimePoint last_switch;          // of those that are computing
  /// A task above this priority is urgent.
  int ordinary_priority = kMaxPriority;

  [[nodiscard]] std::size_t total() const noexcept {
    return working + computing + reserved_computing;
  }
};

ThreadPolicy::ThreadPolicy(SchedulerState& scheduler)
    : scheduler_(scheduler), limit_(limit_for(scheduler.options)) {}

void ThreadPolicy::tick(TimePoint time) noexcept {
  if (limit_ == 0) return;
  bool any_backlog = false;
  for (Processor& processor : scheduler_.processors) {
    if (!processor.stuck) processor.observation.activity = {};
    any_backlog = has_backlog(processor) || any_backlog;
  }
  if (any_backlog) relieve_stuck(time);
  dismiss_surplus(time);
}

TimePoint ThreadPolicy::next_dismissal(TimePoint time) const noexcept {
  return working() > scheduler_.options.processors ? time + kRetireAfter : TimePoint::max();
}

std::size_t ThreadPolicy::working() const noexcept {
  std::size_t count = 0;
  for (Processor& processor : scheduler_.processors) count += is_working(processor) ? 1U : 0U;
  return count;
}

ThreadPolicy::Load ThreadPolicy::measure_load(TimePoint time) noexcept {
  Load load;
  int highest_on_reserved = kMinPriority;
  for (Processor& processor : scheduler_.processors) {
    const ProcessorFlags& flags = processor.flags;
    const bool is_reserved = flags.has(ProcessorFlags::kReserved);
    if (is_working(processor)) {
      if (!is_reserved) ++load.working;
      if (is_reserved && (load.reserved == nullptr || flags.has(ProcessorFlags::kIdle))) {
        load.reserved = &processor;
      }
    }
    if (!processor.stuck) continue;
    Observation& seen = processor.observation;
    seen.activity.update(processor.thread.id, time);
    if (seen.activity.is_blocked()) continue;
    load.last_switch = std::max(load.last_switch, seen.heard_at);
    if (is_reserved) {
      ++load.reserved_computing;
      highest_on_reserved = std::max<int>(highest_on_reserved, processor.loop.recent_priority());
    } else {
      ++load.computing;
      if (flags.has(ProcessorFlags::kDismissed)) ++load.dismissed_computing;
      load.ordinary_priority =
          std::min<int>(load.ordinary_priority, processor.loop.recent_priority());
    }
  }
  load.ordinary_priority = std::max(load.ordinary_priority, highest_on_reserved);
  return load;
}

void ThreadPolicy::relieve_stuck(TimePoint time) noexcept {
  const Load load = measure_load(time);
  if (const std::size_t staying = load.working + load.computing - load.dismissed_computing;
      staying > limit_) {
    dismiss_above_limit(staying - limit_);
  }
  if (load.working >= scheduler_.options.processors) return;

  const bool has_room = load.total() + 1 < limit_;
  const bool reserved_is_busy =
      load.reserved != nullptr && !load.reserved->flags.has(ProcessorFlags::kIdle);
  const bool may_have_last_place = load.total() < limit_ && load.working == 0 &&
                                   !reserved_is_busy && time - load.last_switch >= kLastPlaceAfter;
  if (has_room && load.reserved != nullptr) {
    load.reserved->flags.clear(ProcessorFlags::kReserved);
    load.reserved->flags.raise(ProcessorFlags::kMaintenance);
  } else if (!(has_room || may_have_last_place) || scheduler_.processors.add(false) == nullptr) {
    if (load.working == 0) serve_urgent_task(load, time);
  }
}

void ThreadPolicy::serve_urgent_task(const Load& load, TimePoint time) noexcept {
  const auto outranks = [&](const TaskRecord& task) {
    return task.priority.load(std::memory_order_relaxed) > load.ordinary_priority;
  };
  const auto had_event = [](const TaskRecord& task) {
    return task.woken_by_event.load(std::memory_order_relaxed);
  };
  const auto has_run = [&](const TaskRecord& task) {
    return !is_unstarted(task) && (load.total() < limit_ || !RunQueue::had_long_turn(task));
  };

  const bool is_first = load.reserved_computing == 0;
  const bool takes_events =
      is_first || load.reserved != nullptr || time - load.last_switch >= kAnotherReservedAfter;
  if (load.reserved == nullptr && !scheduler_.processors.may_add()) return;
  TaskList tasks;
  if (!take_from_stuck(scheduler_, tasks, outranks) &&
      !(takes_events && take_from_stuck(scheduler_, tasks, had_event)) &&
      !(takes_events && take_from_stuck(scheduler_, tasks, has_run))) {
    return;
  }
  Processor* const target =
      load.reserved != nullptr ? load.reserved : scheduler_.processors.add(true);
  drain(tasks, [&](TaskRecord& task) {
    target != nullptr ? target->inbox.send(task) : scheduler_.processors.deliver(task);
  });
}

void ThreadPolicy::dismiss_above_limit(std::size_t excess) noexcept {
  for (std::size_t index = scheduler_.processors.size();
       excess > 0 && index > scheduler_.options.processors;) {
    Processor& processor = scheduler_.processors[--index];
    if (processor.observation.activity.is_blocked() ||
        processor.flags.has(ProcessorFlags::kDismissed | ProcessorFlags::kReserved)) {
      continue;
    }
    processor.flags.raise(ProcessorFlags::kDismissed | ProcessorFlags::kMaintenance);
    --excess;
  }
}

void ThreadPolicy::dismiss_surplus(TimePoint time) noexcept {
  for (Processor& processor : scheduler_.processors) {
    // One that stayed for its timers is not told when they are cleared.
    if (!processor.may_retire() || processor.timers.earliest() != TimePoint::max()) continue;
    processor.flags.raise_if(ProcessorFlags::kMaintenance, ProcessorFlags::kDismissed,
                             ProcessorFlags::kRetired);
  }
  std::size_t count = working();
  if (count <= scheduler_.options.processors) needed_at_ = time;
  if (time - needed_at_ < kRetireAfter) return;
  for (std::size_t index = scheduler_.processors.size(); count > scheduler_.options.processors;) {
    Processor& processor = scheduler_.processors[--index];
    if (!is_working(processor)) continue;
    processor.flags.raise(ProcessorFlags::kDismissed | ProcessorFlags::kMaintenance);
    --count;
  }
}

}  // namespace sinew::detail
