// The *monitor* is a thread that watches a scheduler's processors, so that a task which computes or
// blocks holds up nothing but itself. It usually *ticks* every millisecond while any processor is
// busy.
//
// At each tick it raises kHeartbeat on every busy processor. The processor's next switch then goes
// through its scheduler loop, which clears the flag and does the maintenance, even if its tasks
// have suddenly become slow. A processor that leaves the flag up for a tick is *silent*, and the
// monitor fires its timers and polls its descriptors. One that stays silent for 2.5 ms is *stuck*.
// The Balancer has other processors take the tasks that wait behind either kind, and the
// ThreadPolicy adds processors if too few are left working.
//
// On a single core each tick interrupts a task, and while only one processor is busy there is
// nothing to balance. The ticks are then 4 ms apart.
//
// When all processors are idle but have run tasks since the last tick, the next tick comes after
// 4 ms. When they have run none, the monitor sleeps, and is *dormant*. It announces that before it
// looks at them once more, and a processor stops being idle before it looks at the announcement. So
// at least one of the two sees the other, and the monitor is never dormant beside a busy processor.
#pragma once

#include "platform/futex.hpp"
#include "platform/thread.hpp"
#include "runtime/scheduler/balancer.hpp"
#include "runtime/scheduler/thread_policy.hpp"

namespace sinew::detail {

class SchedulerState;

class Monitor {
 public:
  explicit Monitor(SchedulerState& scheduler);

  void start(const ThreadPlan& plan) { thread_.start<&Monitor::run>(plan, *this); }
  void stop() noexcept;

  /// For a processor that has stopped being idle. Wakes the monitor if it is dormant.
  void note_busy() noexcept {
    std::uint32_t expected = kDormant;
    if (state_ == kDormant && state_.compare_exchange_strong(expected, kTicking)) {
      futex_wake(&state_);
    }
  }

 private:
  static constexpr std::uint32_t kTicking = 0;
  static constexpr std::uint32_t kDormant = 1;
  static constexpr std::uint32_t kQuitting = 2;

  void run() noexcept;
  /// Finds which processors are silent or stuck, and serves those. Returns how many are busy.
  std::size_t inspect(TimePoint time) noexcept;
  void lie_dormant(TimePoint time) noexcept;

  SchedulerState& scheduler_;
  FutexWord state_{kTicking};
  Balancer balancer_;
  ThreadPolicy threads_;
  Thread thread_;
};

}  // namespace sinew::detail
