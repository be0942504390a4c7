#include "runtime/processor/idle_loop.hpp"

#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

using Flags = ProcessorFlags;

bool IdleLoop::wait_for_work() noexcept {
  Processor& own = processor_;
  own.loop.wind_down();
  if (own.poller.poll() && !own.flags.has(Flags::kQuit)) {
    io_consolidation.pass_on_tasks();
    return true;
  }
  if (own.may_retire()) return wait_as_dismissed();
  if (own.scheduler.clock.is_virtual() && own.timers.earliest() != TimePoint::max() &&
      !own.flags.has(Flags::kWork) && !own.scheduler.blocking_pool.has_calls_in_flight()) {
    own.scheduler.clock.advance_to(own.timers.earliest());
    return true;
  }
  return idle();
}

bool IdleLoop::idle() noexcept {
  using Finding = WorkStealer::Finding;
  Processor& own = processor_;
  SchedulerState& scheduler = own.scheduler;
  own.thread.bias.release_locks();
  own.flags.set(Flags::kIdle);
  const TimePoint start = steady_now();
  const TimePoint spin_until = spin_.spin_until(start);
  own.stealer.note_idle(start);
  const bool is_reserved = own.flags.has(Flags::kReserved);
  TimePoint search_at = awaits_descriptor_ ? spin_until : start;
  bool searching = false;
  TaskList stolen;
  TimePoint time = start;
  for (; !own.flags.has(Flags::kWork); time = steady_now()) {
    const TimePoint deadline =
        scheduler.clock.is_virtual() ? TimePoint::max() : own.timers.earliest();
    if (deadline <= time || own.poller.has_events()) break;
    if (time >= search_at) {
      searching = !is_reserved && scheduler.idle.begin_search();
      search_at = TimePoint::max();
    }
    const Finding finding = searching ? own.stealer.search(time, stolen) : Finding::quiet;
    if (finding == Finding::tasks) break;
    if (finding == Finding::busy && scheduler.idle.has_one_searcher()) {
      sleep_uncounted(std::min(deadline, time + own.stealer.next_nap()));
    } else if (finding == Finding::quiet && time < spin_until) {
      relax();
      if (Reactor* const reactor = own.poller.reactor()) reactor->gather();
    } else if (is_reserved) {
      sleep_uncounted(deadline);
    } else {
      searching = sleep(deadline, searching);
    }
  }
  spin_.record(time - start);
  awaits_descriptor_ = own.poller.has_events();
  io_consolidation.note_idle_spell(start, time, awaits_descriptor_);

  const std::uint32_t flags = own.flags.clear(Flags::kIdle | Flags::kHeartbeat);
  own.adopt(stolen);
  if (own.poller.dispatch()) io_consolidation.pass_on_tasks();
  if (searching) scheduler.idle.end_search();
  if (scheduler.monitor) scheduler.monitor->note_busy();
  return (flags & Flags::kQuit) == 0;
}

bool IdleLoop::sleep(TimePoint deadline, bool searching) noexcept {
  Processor& own = processor_;
  const TimePoint next_reclaim = own.reclaimer.poll(steady_now());
  own.stealer.note_sleep();
  own.flags.set(Flags::kAsleep);
  own.scheduler.idle.begin_sleep();
  if (searching) own.scheduler.idle.end_search();
  if (deadline != TimePoint::max() || own.scheduler.monitor) {
    own.flags.sleep(std::min(deadline, next_reclaim));
  } else {
    observer::sleep_watching_for_deadlock([&](TimePoint until) {
      own.flags.sleep(std::min(until, next_reclaim));
      return steady_now() < until || own.flags.has(Flags::kWork) || own.poller.has_events();
    });
  }
  own.scheduler.idle.end_sleep();
  return (own.flags.clear(Flags::kAsleep | Flags::kSearch) & Flags::kSearch) != 0;
}

void IdleLoop::sleep_uncounted(TimePoint deadline) noexcept {
  processor_.flags.set(Flags::kAsleep);
  processor_.flags.sleep(deadline);
  if ((processor_.flags.clear(Flags::kAsleep | Flags::kSearch) & Flags::kSearch) != 0) {
    processor_.scheduler.idle.end_search();  // it was taken for a sleeper, and so counted twice
  }
}

bool IdleLoop::wait_as_dismissed() noexcept {
  Processor& own = processor_;
  own.poller.hand_over_descriptors();
  TaskList tasks;
  own.give_up(SIZE_MAX, tasks);
  drain(tasks, [&](TaskRecord& task) { own.scheduler.processors.deliver(task); });
  own.thread.bias.release_locks();

  const TimePoint deadline = own.timers.earliest();
  if (deadline == TimePoint::max()) {
    return !own.flags.raise_if(Flags::kRetired | Flags::kIdle, Flags::kDismissed,
                               Flags::kInbox | Flags::kMaintenance);
  }
  own.flags.set(Flags::kIdle);
  sleep_uncounted(deadline);
  return (own.flags.clear(Flags::kIdle) & Flags::kQuit) == 0;
}

}  // namespace sinew::detail
