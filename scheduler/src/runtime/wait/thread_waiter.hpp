// The waiter of a plain OS thread. It blocks on a futex, or for descriptors in a reactor of its
// own, and rings its own alarms meanwhile.
#pragma once

#include <sinew/detail/waiter.hpp>

#include "platform/bias.hpp"
#include "platform/spin.hpp"
#include "runtime/reactor/reactor.hpp"
#include "runtime/timer/timer_queue.hpp"

namespace sinew::detail {

class ThreadWaiter final : public Waiter {
 public:
  ThreadWaiter() noexcept : Waiter(no_bias) { enrolled = true; }
  ~ThreadWaiter();

  /// Out of memory they come from a reserve, because destructors need one and cannot fail.
  static void* operator new(std::size_t size);
  static void operator delete(void* memory) noexcept;

  /// Returns after one wake(), which may already have happened.
  void block() noexcept;
  void wake() noexcept { raise(kWoken); }

  /// These take no lock, so a signal handler may call them. The dump waits until it is blocked.
  void cancel_from_signal() noexcept;
  void dump_from_signal() noexcept { raise(kAskedToDump); }

  TimerQueue& timers() noexcept { return timers_; }
  /// Makes the next block() serve descriptors. Null if the process has none to spare.
  Reactor* need_reactor() noexcept;

 private:
  static constexpr std::uint32_t kWoken = 1;
  static constexpr std::uint32_t kSignalled = 2;
  static constexpr std::uint32_t kBlocked = 4;
  static constexpr std::uint32_t kPolling = 8;
  static constexpr std::uint32_t kAskedToDump = 16;
  /// Counts those who are ringing the reactor's doorbell, which has to outlast them.
  static constexpr std::uint32_t kRinger = 32;

  void raise(std::uint32_t flag) noexcept;
  void drop_parents_reactor() noexcept;
  void sleep(std::uint32_t state, bool polls) noexcept;

  FutexWord state_{0};
  TimerQueue timers_;
  AdaptiveSpin habit_;
  std::unique_ptr<Reactor> reactor_;
  unsigned reactors_forks_ = 0;
  bool polls_ = false;
};

/// Ends the calling plain thread's waiter, if it has one, as the end of the thread would.
void end_thread_waiter() noexcept;

}  // namespace sinew::detail
