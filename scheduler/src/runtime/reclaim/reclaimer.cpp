#include "reclaim/reclaimer.hpp"

#include "core/core.hpp"
#include "reclaim/large_rings.hpp"

namespace sinew::detail {

void Processor::release_spare_stacks() noexcept {
  while (spare_count_ > 0) spare_stacks_[--spare_count_] = {};
}

void Processor::shrink_inbox() noexcept {
  const QueueLocked locked(*this);
  inbox_.shrink();
}

TimePoint Reclaimer::work() noexcept {
  const ErrnoKeeper keeper;
  if (must_trim_.exchange(false)) {
    processor_.release_spare_stacks();
    coro::trim_stacks();
  }
  const TimePoint time = steady_now();
  Sweep& sweep = processor_.core().sweep;
  const bool has_run_tasks = processor_.switches() != switches_at_flush_;
  if (due_ == TimePoint::max()) {
    if (has_run_tasks) due_ = next_flush_ = time + kSweepPeriod;
    return due_;
  }
  if (time >= next_flush_) {
    // The pool sees which of the stacks are taken again.
    processor_.release_spare_stacks();
    processor_.shrink_inbox();
    if (has_run_tasks) sweep.note_activity();
    switches_at_flush_ = processor_.switches();
    next_flush_ = has_run_tasks ? time + kSweepPeriod : TimePoint::max();
  } else if (has_run_tasks) {
    next_flush_ = std::min(next_flush_, time + kSweepPeriod);
  }
  return due_ = std::min(next_flush_, sweep.advance());
}

void Reclaimer::trim() noexcept {
  if (this_processor() == &processor_) return processor_.release_spare_stacks();
  must_trim_ = true;
  // A host decides for itself when its processor runs.
  if (!processor_.core().is_hosted()) processor_.attention().raise(Attention::kTick);
}

void reclaim_now() noexcept {
  const ErrnoKeeper keeper;
  StackShrinker shrinker;
  Directory().for_each([&](Processor& processor) {
    if (!processor.attention().has(Attention::kRetired)) processor.reclaimer().trim();
    processor.roster().for_each([&](TaskRecord& task) { shrinker.shrink(task); });
  });
  trim_large_rings();
}

}  // namespace sinew::detail
