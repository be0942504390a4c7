// A thread that watches the processors while any is busy.
//
// At each tick it raises kHeartbeat on every busy processor, which clears it at its next switch.
// That sends the processor home to its alarms, however its tasks' pace has changed. One that leaves
// the flag up is *silent*, and the monitor serves its alarms and descriptors. One that stays silent
// is *stuck*. The Balancer has other processors take the tasks that wait behind either kind, and
// the ThreadPolicy adds processors if too few are left working.
//
// It sleeps when all are idle. It announces that before it looks at them once more, and a processor
// stops being idle before it looks at the announcement, so one of the two sees the other.
#pragma once

#include "platform/futex.hpp"
#include "platform/thread.hpp"
#include "runtime/scheduler/balancer.hpp"
#include "runtime/scheduler/thread_policy.hpp"

namespace sinew::detail {

class SchedulerState;
class Processor;

class Monitor {
 public:
  explicit Monitor(SchedulerState& scheduler);

  void start(const ThreadPlan& plan) { thread_.start<&Monitor::run>(plan, *this); }
  void stop() noexcept;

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
  /// Returns whether any is busy.
  bool inspect(TimePoint time) noexcept;
  void lie_dormant(TimePoint time) noexcept;

  SchedulerState& scheduler_;
  FutexWord state_{kTicking};
  Balancer balancer_;
  ThreadPolicy threads_;
  Thread thread_;
};

}  // namespace sinew::detail
