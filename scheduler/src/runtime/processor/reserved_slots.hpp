// Slots in the scheduler's live-task counter that a processor has reserved and no task is using, so
// that starting or ending a task need not touch that shared counter. That saves 11% in `spawn/2`.
// Task ids are reserved in the same way.
//
// The processor releases its slots every millisecond and before it idles, and the monitor does so
// for a stuck one. So the counter reaches zero soon after the last task has ended.
#pragma once

#include "runtime/processor/run_queue.hpp"
#include "runtime/scheduler/task_counter.hpp"
#include "runtime/task/life.hpp"

namespace sinew::detail {

/// Changed only under its processor's run queue's lock, which a launch takes anyway.
class ReservedSlots {
 public:
  /// Takes a slot for a new task, and gives the task's id.
  [[gnu::always_inline]] std::uint64_t take(TaskCounter& counter) noexcept {
    if (SINEW_RARELY(count_.get() == 0) || SINEW_RARELY(next_id_ == ids_end_)) reserve(counter);
    count_.subtract(1);
    return next_id_++;
  }
  /// Takes over the slot of an ended task. A daemon is counted apart, and has none.
  void take_over(const TaskRecord& ended) noexcept { count_.add(ended.daemon ? 0 : 1); }

  /// Needs no lock.
  [[nodiscard]] bool any() const noexcept { return count_.get() != 0; }
  /// Gives up all of them, and returns how many the caller must subtract from the counter.
  [[nodiscard]] std::uint32_t give_up() noexcept {
    const std::uint32_t count = count_.get();
    count_.set(0);
    return count;
  }

 private:
  /// How many tasks start for each update of a shared counter.
  static constexpr std::uint32_t kBatch = 1024;

  [[gnu::noinline]] void reserve(TaskCounter& counter) noexcept {
    if (count_.get() == 0) {
      counter.add(kBatch);
      count_.set(kBatch);
    }
    if (next_id_ == ids_end_) {
      next_id_ = reserve_task_ids(kBatch);
      ids_end_ = next_id_ + kBatch;
    }
  }

  Relaxed<std::uint32_t> count_;
  std::uint64_t next_id_ = 0;
  std::uint64_t ids_end_ = 0;
};

}  // namespace sinew::detail
