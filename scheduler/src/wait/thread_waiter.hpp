// The waiter of a plain OS thread. It blocks on a futex, and rings its own alarms meanwhile.
#pragma once

#include <sinew/detail/waiter.hpp>

#include "lock/bias.hpp"
#include "os/spin.hpp"
#include "time/alarm_queue.hpp"

namespace sinew::detail {

class ThreadWaiter final : public Waiter {
 public:
  ThreadWaiter() noexcept : Waiter(no_bias) { enrolled = true; }

  /// Returns after one wake(), which may already have happened.
  void block() noexcept;
  void wake() noexcept { raise(kWoken); }

  /// Takes no lock, so a signal handler may call it.
  void cancel_from_signal() noexcept;

  AlarmQueue& alarms() noexcept { return alarms_; }

 private:
  static constexpr std::uint32_t kWoken = 1;
  static constexpr std::uint32_t kSignalled = 2;
  static constexpr std::uint32_t kBlocked = 4;

  void raise(std::uint32_t flag) noexcept;

  FutexWord state_{0};
  AlarmQueue alarms_;
  SpinHabit habit_;
};

/// Ends the calling plain thread's waiter, if it has one, as the end of the thread would.
void end_thread_waiter() noexcept;

}  // namespace sinew::detail
