// Counts a scheduler's idle processors: those that are *searching* for tasks to steal, and those
// that are asleep. Making a task ready then costs one load, unless a sleeper really has to be
// woken.
//
// Whoever pushes a task then calls offer_work(), which wakes a sleeper if nobody is searching. The
// last searcher to stop looks at every run queue once more, after it has stopped being counted. So
// nearly always either the pusher or the searcher sees the other. The pusher runs no fence, so for
// some nanoseconds both can miss. That loses no task, since the task is in the run queue of a
// running processor. It loses only a chance to run it in parallel, until the monitor's next tick.
#pragma once

#include <atomic>
#include <cstdint>

namespace sinew::detail {

class SchedulerState;

class IdleProcessors {
 public:
  explicit IdleProcessors(SchedulerState& scheduler) noexcept : scheduler_(scheduler) {}

  [[gnu::always_inline]] void offer_work() noexcept {
    if (needs_searcher(counts_.load(std::memory_order_relaxed))) [[unlikely]] {
      wake_searcher();
    }
  }

  /// Refuses when there is nobody to steal from, or half the processors are searching.
  [[nodiscard]] bool begin_search() noexcept;
  void end_search() noexcept;
  [[nodiscard]] bool has_one_searcher() const noexcept { return counts_ / kSearcher == 1; }

  void begin_sleep() noexcept { ++counts_; }
  void end_sleep() noexcept { --counts_; }

 private:
  static constexpr std::uint32_t kSearcher = 1 << 16;

  /// There are sleepers and no searchers.
  static bool needs_searcher(std::uint32_t counts) noexcept { return counts - 1 < kSearcher - 1; }
  void wake_searcher() noexcept;

  SchedulerState& scheduler_;
  alignas(64) std::atomic<std::uint32_t> counts_{
      0};  // searchers in the high half, sleepers in the low
};

}  // namespace sinew::detail
