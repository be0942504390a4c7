// Counts a scheduler's searching and sleeping processors, so that making a task ready costs one
// load unless a sleeper really has to be woken.
//
// Whoever pushes a task then calls offer_work(). The last searcher to stop looks at every queue
// once more, after it has stopped being counted. So one of them nearly always sees the other. The
// pusher runs no fence, and for some nanoseconds both can miss. That loses no task, since it is on
// a running processor's queue, only a chance to run it in parallel; the monitor offers work again
// at its next tick.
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
  alignas(64) std::atomic<std::uint32_t> counts_{0};  // searchers above sleepers
};

}  // namespace sinew::detail
