// A processor with nothing to run.
//
// Its own work cannot be missed: senders raise its attention word, and it sleeps no later than its
// earliest alarm. Other processors' work is found by *searchers*, of which core/idlers.hpp keeps
// count. While one searches, nobody who makes a task ready need wake another.
//
//   search ──found──▶ run
//     ├─ others are switching quickly, and it is the only searcher ─▶ nap, still a searcher
//     ├─ its last idle spell was short ─▶ spin, for a few tens of microseconds
//     └─ otherwise ─▶ sleep, until its attention is raised, an alarm is due or a descriptor is
//     ready
//
// The nap is what keeps a quick exchange on one processor from making a system call each time.
#include "dump/deadlock.hpp"
#include "processor/switch.hpp"

namespace sinew::detail {

void Processor::wind_down() noexcept {
  if (uncollected_.get() > 0) collect();
  return_credits();
  next_tending_ = 0;
}

/// Returns false when the thread is to end.
bool Processor::wait_for_work() noexcept {
  wind_down();
  if (poll() && !attention_.has(Attention::kQuit)) return true;
  if (may_retire()) return wait_as_dismissed();
  if (core_.clock.is_virtual() && alarms_.earliest() != TimePoint::max() &&
      !attention_.has(Attention::kWork) && !core_.helpers.has_calls_in_flight()) {
    core_.clock.advance_to(alarms_.earliest());
    return true;
  }

  bias_.release_locks();
  attention_.set(Attention::kIdle);
  const TimePoint start = steady_now();
  const TimePoint spin_until = habit_.spin_until(start);
  thief_.note_idle(start);
  const bool is_reserved = attention_.has(Attention::kReserved);
  bool searching = !is_reserved && core_.idlers.begin_search();
  TaskList stolen;
  TimePoint time = start;
  for (; !attention_.has(Attention::kWork); time = steady_now()) {
    const TimePoint deadline = core_.clock.is_virtual() ? TimePoint::max() : alarms_.earliest();
    if (deadline <= time || (reactor_ && reactor_->has_events())) break;
    const Thief::Finding finding = searching ? thief_.search(time, stolen) : Thief::Finding::quiet;
    if (finding == Thief::Finding::tasks) break;
    if (finding == Thief::Finding::bustle && core_.idlers.has_one_searcher()) {
      nap(std::min(deadline, time + thief_.next_nap()));
    } else if (finding == Thief::Finding::quiet && time < spin_until) {
      relax();
      if (reactor_) reactor_->gather();
    } else if (is_reserved) {
      nap(deadline);  // which nobody who has work to offer will end
    } else {
      searching = sleep(deadline, searching);
    }
  }
  habit_.record(time - start);

  const std::uint32_t attention = attention_.clear(Attention::kIdle | Attention::kWatched);
  adopt(stolen);
  dispatch();
  if (searching) core_.idlers.end_search();
  core_.note_busy();
  return (attention & Attention::kQuit) == 0;
}

void Processor::adopt(TaskList& tasks) noexcept {
  if (tasks.empty()) return;
  const QueueLocked locked(*this);
  drain(tasks, [&](TaskRecord& task) {
    queue_.push_back(task);
    steals_.add(1);
  });
}

/// Returns whether it was woken to search.
bool Processor::sleep(TimePoint deadline, bool searching) noexcept {
  const TimePoint next_reclaim = reclaimer_.poll(steady_now());
  thief_.note_sleep();
  attention_.set(Attention::kAsleep);
  core_.idlers.begin_sleep();
  if (searching) core_.idlers.end_search();
  if (deadline != TimePoint::max() || core_.has_monitor()) {
    attention_.sleep(std::min(deadline, next_reclaim));
  } else {
    sleep_watching_for_deadlock([&](TimePoint until) {
      attention_.sleep(std::min(until, next_reclaim));
      return steady_now() < until || attention_.has(Attention::kWork) ||
             (reactor_ && reactor_->has_events());
    });
  }
  core_.idlers.end_sleep();
  return (attention_.clear(Attention::kAsleep | Attention::kSearch) & Attention::kSearch) != 0;
}

void Processor::nap(TimePoint deadline) noexcept {
  attention_.set(Attention::kAsleep);
  attention_.sleep(deadline);
  if ((attention_.clear(Attention::kAsleep | Attention::kSearch) & Attention::kSearch) != 0) {
    core_.idlers.end_search();  // it was taken for a sleeper, and so counted twice
  }
}

/// A dismissed processor runs nothing. It passes its tasks and descriptors on, and stays only for
/// its alarms.
bool Processor::wait_as_dismissed() noexcept {
  hand_over_descriptors();
  TaskList tasks;
  surrender(SIZE_MAX, false, tasks);
  drain(tasks, [&](TaskRecord& task) { core_.deliver(task); });
  bias_.release_locks();

  const TimePoint deadline = alarms_.earliest();
  if (deadline == TimePoint::max()) {
    return !attention_.raise_if(Attention::kRetired | Attention::kIdle, Attention::kDismissed,
                                Attention::kInbox | Attention::kTick);
  }
  attention_.set(Attention::kIdle);
  nap(deadline);
  return (attention_.clear(Attention::kIdle) & Attention::kQuit) == 0;
}

}  // namespace sinew::detail
