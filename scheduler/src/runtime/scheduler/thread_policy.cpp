#include "core/processor_pool.hpp"

#include "core/core.hpp"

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
  return !processor.stuck && !processor.attention().has(Attention::kDismissed);
}

bool has_backlog(Processor& processor) noexcept {
  return processor.stuck && processor.glance().waiting > 0;
}

std::size_t limit_for(const Options& options) {
  if (options.max_processors == options.processors) return 0;
  return 2 *
         std::max(options.processors, options.cpus.empty() ? usable_cores() : options.cpus.size());
}

/// Moves the first task that `wanted` accepts from a stuck processor to `taken`.
template <class Wanted>
bool take_from_stuck(Core& core, TaskList& taken, Wanted wanted) noexcept {
  for (Processor& processor : core.processors()) {
    if (!processor.stuck || processor.glance().waiting == 0) continue;
    std::size_t seen = 0;
    processor.surrender_chosen(taken, [&](const TaskRecord& task) {
      if (!taken.empty() || ++seen > kLongestSearch) return Choice::stop;
      return wanted(task) ? Choice::take : Choice::leave;
    });
    if (!taken.empty()) return true;
  }
  return false;
}

}  // namespace

/// The processors that are not blocked, at one tick.
struct ProcessorPool::Load {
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

ProcessorPool::ProcessorPool(Core& core) : core_(core), limit_(limit_for(core.options)) {}

void ProcessorPool::tick(TimePoint time) noexcept {
  if (limit_ == 0) return;
  bool any_backlog = false;
  for (Processor& processor : core_.processors()) {
    if (!processor.stuck) processor.observation.activity = {};
    any_backlog = has_backlog(processor) || any_backlog;
  }
  if (any_backlog) relieve_stuck(time);
  dismiss_surplus(time);
}

TimePoint ProcessorPool::next_dismissal(TimePoint time) const noexcept {
  return working() > core_.options.processors ? time + kRetireAfter : TimePoint::max();
}

std::size_t ProcessorPool::working() const noexcept {
  std::size_t count = 0;
  for (Processor& processor : core_.processors()) count += is_working(processor) ? 1U : 0U;
  return count;
}

ProcessorPool::Load ProcessorPool::measure_load(TimePoint time) noexcept {
  Load load;
  int highest_on_reserved = kMinPriority;
  for (Processor& processor : core_.processors()) {
    const Attention& attention = processor.attention();
    const bool is_reserved = attention.has(Attention::kReserved);
    if (is_working(processor)) {
      if (!is_reserved) ++load.working;
      if (is_reserved && (load.reserved == nullptr || attention.has(Attention::kIdle))) {
        load.reserved = &processor;
      }
    }
    if (!processor.stuck) continue;
    Observation& seen = processor.observation;
    seen.activity.update(processor.thread_id, time);
    if (seen.activity.is_blocked()) continue;
    load.last_switch = std::max(load.last_switch, seen.heard_at);
    if (is_reserved) {
      ++load.reserved_computing;
      highest_on_reserved = std::max<int>(highest_on_reserved, processor.recent_priority());
    } else {
      ++load.computing;
      if (attention.has(Attention::kDismissed)) ++load.dismissed_computing;
      load.ordinary_priority = std::min<int>(load.ordinary_priority, processor.recent_priority());
    }
  }
  load.ordinary_priority = std::max(load.ordinary_priority, highest_on_reserved);
  return load;
}

void ProcessorPool::relieve_stuck(TimePoint time) noexcept {
  const Load load = measure_load(time);
  if (const std::size_t staying = load.working + load.computing - load.dismissed_computing;
      staying > limit_) {
    dismiss_above_limit(staying - limit_);
  }
  if (load.working >= core_.options.processors) return;

  const bool has_room = load.total() + 1 < limit_;
  const bool reserved_is_busy =
      load.reserved != nullptr && !load.reserved->attention().has(Attention::kIdle);
  const bool may_have_last_place = load.total() < limit_ && load.working == 0 &&
                                   !reserved_is_busy && time - load.last_switch >= kLastPlaceAfter;
  if (has_room && load.reserved != nullptr) {
    load.reserved->attention().clear(Attention::kReserved);
    load.reserved->attention().raise(Attention::kTick);
  } else if (!(has_room || may_have_last_place) || core_.add_processor(false) == nullptr) {
    if (load.working == 0) serve_urgent_task(load, time);
  }
}

void ProcessorPool::serve_urgent_task(const Load& load, TimePoint time) noexcept {
  const auto outranks = [&](const TaskRecord& task) {
    return task.priority.load(std::memory_order_relaxed) > load.ordinary_priority;
  };
  const auto had_event = [](const TaskRecord& task) {
    return task.woken_by_event.load(std::memory_order_relaxed);
  };
  const auto has_run = [&](const TaskRecord& task) {
    return task.stack && (load.total() < limit_ || !RunQueue::had_long_turn(task));
  };

  const bool is_first = load.reserved_computing == 0;
  const bool takes_events =
      is_first || load.reserved != nullptr || time - load.last_switch >= kAnotherReservedAfter;
  if (load.reserved == nullptr && !core_.may_add_processor()) return;
  TaskList tasks;
  if (!take_from_stuck(core_, tasks, outranks) &&
      !(takes_events && take_from_stuck(core_, tasks, had_event)) &&
      !(is_first && take_from_stuck(core_, tasks, has_run))) {
    return;
  }
  Processor* const target = load.reserved != nullptr ? load.reserved : core_.add_processor(true);
  drain(tasks,
        [&](TaskRecord& task) { target != nullptr ? target->send(task) : core_.deliver(task); });
}

void ProcessorPool::dismiss_above_limit(std::size_t excess) noexcept {
  for (std::size_t index = core_.processor_count();
       excess > 0 && index > core_.options.processors;) {
    Processor& processor = core_.processor(--index);
    if (processor.observation.activity.is_blocked() ||
        processor.attention().has(Attention::kDismissed | Attention::kReserved)) {
      continue;
    }
    processor.attention().raise(Attention::kDismissed | Attention::kTick);
    --excess;
  }
}

void ProcessorPool::dismiss_surplus(TimePoint time) noexcept {
  for (Processor& processor : core_.processors()) {
    // One that stayed for its alarms is not told when they are cleared.
    if (!processor.may_retire() || processor.alarms().earliest() != TimePoint::max()) continue;
    processor.attention().raise_if(Attention::kTick, Attention::kDismissed, Attention::kRetired);
  }
  std::size_t count = working();
  if (count <= core_.options.processors) needed_at_ = time;
  if (time - needed_at_ < kRetireAfter) return;
  for (std::size_t index = core_.processor_count(); count > core_.options.processors;) {
    Processor& processor = core_.processor(--index);
    if (!is_working(processor)) continue;
    processor.attention().raise(Attention::kDismissed | Attention::kTick);
    --count;
  }
}

}  // namespace sinew::detail
