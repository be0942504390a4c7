#include "runtime/reclaim/reclaimer.hpp"

#include "runtime/reclaim/large_rings.hpp"
#include "runtime/scheduler/state.hpp"

namespace sinew::detail {

TimePoint Reclaimer::work() noexcept {
  const ErrnoKeeper keeper;
  if (must_trim_.exchange(false)) {
    processor_.stacks.clear();
    processor_.blocks.shrink();
    coro::trim_stacks();
  }
  const TimePoint time = steady_now();
  Sweep& sweep = processor_.scheduler.sweep;
  const bool has_run_tasks = processor_.queue.switches() != switches_at_flush_;
  if (due_ == TimePoint::max()) {
    if (has_run_tasks) due_ = next_flush_ = time + kSweepPeriod;
    return due_;
  }
  if (time >= next_flush_) {
    // What is cached goes back to its pool, which can tell what is reused from what is idle.
    processor_.stacks.clear();
    processor_.blocks.shrink();
    processor_.tls_cache.clear(processor_.scheduler.tls_pool);
    processor_.inbox.shrink();
    if (has_run_tasks) sweep.note_activity();
    switches_at_flush_ = processor_.queue.switches();
    next_flush_ = has_run_tasks ? time + kSweepPeriod : TimePoint::max();
  } else if (has_run_tasks) {
    next_flush_ = std::min(next_flush_, time + kSweepPeriod);
  }
  return due_ = std::min(next_flush_, sweep.advance());
}

void Reclaimer::trim() noexcept {
  if (this_processor() == &processor_) {
    processor_.stacks.clear();
    return processor_.blocks.shrink();
  }
  must_trim_ = true;
  // A host decides for itself when its processor runs.
  if (!processor_.scheduler.is_hosted()) processor_.flags.raise(ProcessorFlags::kMaintenance);
}

void reclaim_now() noexcept {
  const ErrnoKeeper keeper;
  StackShrinker shrinker;
  ProcessorRegistry().for_each([&](Processor& processor) {
    if (!processor.flags.has(ProcessorFlags::kRetired)) processor.reclaimer.trim();
    processor.tasks.for_each([&](TaskRecord& task) { shrinker.shrink(task); });
  });
  shrink_large_rings(/*at_once=*/true);
}

}  // namespace sinew::detail
