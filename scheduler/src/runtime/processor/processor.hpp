// A *processor* runs tasks, one at a time, on one OS thread. This type only holds its parts
// together. Each part has one job, and says in its own header which threads may use it.
//
// Locks are taken in this order: that of a timer queue, a task registry or something awaited, then
// a run queue's, then a waiter's.
#pragma once

#include <sinew/scheduler.hpp>

#include "runtime/processor/consolidation.hpp"
#include "runtime/processor/gc_queue.hpp"
#include "runtime/processor/idle_loop.hpp"
#include "runtime/processor/inbox.hpp"
#include "runtime/processor/migration.hpp"
#include "runtime/processor/pacer.hpp"
#include "runtime/processor/pinning.hpp"
#include "runtime/processor/poller.hpp"
#include "runtime/processor/processor_thread.hpp"
#include "runtime/processor/published_load.hpp"
#include "runtime/processor/reserved_slots.hpp"
#include "runtime/processor/scheduler_loop.hpp"
#include "runtime/processor/stack_cache.hpp"
#include "runtime/processor/work_stealer.hpp"
#include "runtime/reclaim/reclaimer.hpp"
#include "runtime/scheduler/observation.hpp"
#include "runtime/scheduler/processor_registry.hpp"
#include "runtime/task/task_registry.hpp"
#include "runtime/timer/timer_queue.hpp"
#include "runtime/tls/tls_pool.hpp"

namespace sinew::detail {

class Processor {
 public:
  /// A hosted one gets its reactor at once, and throws std::system_error if it cannot.
  Processor(SchedulerState& owner, std::size_t position);
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  ~Processor();

  // What involves several parts. Any thread may call these.

  [[nodiscard]] LoadSnapshot load() const noexcept {
    return {queue.switches(), queue.movable() + inbox.size()};
  }
  [[nodiscard]] ProcessorStatistics statistics() const noexcept;
  /// Whether it has been dismissed, and no task is pinned to its thread.
  [[nodiscard]] bool may_retire() const noexcept {
    return flags.has(ProcessorFlags::kDismissed) && pinning.count() == 0;
  }
  /// Moves the ready tasks that `choose` takes to `taken`: see RunQueue::take_chosen().
  template <class Choose>
  void give_up_chosen(TaskList& taken, Choose choose) noexcept {
    inbox.collect();
    const RunQueue::Guard guard(queue);
    queue.take_chosen(taken, choose);
  }
  /// The same for up to `limit` of them, those due to run first. Returns their number.
  std::size_t give_up(std::size_t limit, TaskList& taken) noexcept;
  /// Calls `visit(task)` on the running task, if there is one. It cannot end meanwhile.
  template <class Visit>
  void visit_current(Visit visit) {
    const RunQueue::Guard guard(queue);
    if (TaskRecord* const current = queue.current()) visit(*current);
  }
  /// Gives its reserved slots back to the live-task counter.
  void release_slots() noexcept;
  /// Sets `thread.is_careful`, if that is needed.
  void choose_kind_of_switch() noexcept;

  // For its own thread, or for when it has none.

  /// Puts tasks that it has taken from others at the front of its run queue, in their order.
  void adopt(TaskList& taken) noexcept;
  /// Renews `published_load`, at a maintenance.
  void publish_load(TimePoint time) noexcept;
  /// Gives back what it has kept for reuse, when it will run no more.
  void clean_up() noexcept;

  // What a switch touches comes first, and what other threads write has cache lines of its own.

  alignas(64) ProcessorFlags flags;
  SchedulerState& scheduler;
  const std::size_t index;
  /// The monitor has found that it has not switched for some milliseconds.
  std::atomic<bool> stuck{false};
  /// How many threads are in the middle of giving it a task: see ProcessorSet::deliver().
  std::atomic<std::uint32_t> senders{0};
  Migration migration;

  alignas(64) Pacer pacer;
  ProcessorThread thread;
  alignas(64) RunQueue queue{scheduler, index};
  ReservedSlots slots SINEW_GUARDED_BY(queue.lock);
  GcQueue gc_queue;
  BlockCache blocks;
  TlsCache tls_cache;
  Pinning pinning{*this};
  Poller poller{flags};
  SchedulerLoop loop;
  IdleLoop idle_loop{*this};
  WorkStealer stealer{*this};
  Consolidation consolidation{*this};
  Reclaimer reclaimer{*this};
  /// How many tasks it has taken from other processors.
  Relaxed<std::uint64_t> steals;
  GuardRecycler guards{*this};
  ProcessorRegistry::Entry registry_entry{{}, this};
  StackCache stacks;

  alignas(64) PublishedLoad published_load;
  alignas(64) Observation observation;
  alignas(64) TimerQueue timers;
  /// The tasks that first waited on this processor, wherever they are now.
  alignas(64) TaskRegistry tasks{index};
  alignas(64) Inbox inbox{queue, flags};
};

}  // namespace sinew::detail
