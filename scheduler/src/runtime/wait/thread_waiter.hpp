// The waiter of a plain OS thread. It blocks on a futex, or for descriptors in a reactor of its
// own, and fires its own timers meanwhile.
#pragma once

#include <sinew/detail/waiter.hpp>

#include "platform/bias.hpp"
#include "platform/spin.hpp"
#include "runtime/reactor/reactor.hpp"
#include "runtime/timer/timer_queue.hpp"

namespace sinew::detail {

class ThreadWaiter final : public Waiter {
 public:
  ThreadWaiter() noexcept : Waiter(no_bias) { registered = true; }
  ~ThreadWaiter();

  /// When memory is out, waiters come from a small reserve, because destructors need one and cannot
  /// fail.
  static void* operator new(std::size_t size);
  static void operator delete(void* memory) noexcept;

  /// Returns after one wake(), which may already have happened.
  void block() noexcept;
  void wake() noexcept { raise(kWoken); }

  /// These take no lock, so a signal handler may call them. The dump waits until it is blocked.
  void cancel_from_signal() noexcept;
  void dump_from_signal() noexcept { raise(kAskedToDump); }

  TimerQueue& timers() noexcept { return timers_; }
  /// Makes the next block() poll descriptors. Null if the process has no descriptor to spare for a
  /// reactor.
  Reactor* need_reactor() noexcept;

 private:
  /// The bits of `state_`. kBlocked and kPolling say how the thread sleeps: on the futex, or in its
  /// reactor. The others are requests to it.
  static constexpr std::uint32_t kWoken = 1;
  static constexpr std::uint32_t kSignalled = 2;
  static constexpr std::uint32_t kBlocked = 4;
  static constexpr std::uint32_t kPolling = 8;
  static constexpr std::uint32_t kAskedToDump = 16;
  /// From this bit up, `state_` counts the threads that are ringing the reactor's doorbell, which
  /// must outlast them.
  static constexpr std::uint32_t kRinger = 32;

  void raise(std::uint32_t flag) noexcept;
  void drop_parents_reactor() noexcept;
  void sleep(std::uint32_t state, bool polls) noexcept;

  FutexWord state_{0};
  TimerQueue timers_;
  /// Decides from recent waits how long to spin before sleeping.
  AdaptiveSpin spin_;
  std::unique_ptr<Reactor> reactor_;
  /// The fork generation in which the reactor was made.
  unsigned reactor_generation_ = 0;
  /// The next block() is to sleep in the reactor.
  bool polls_ = false;
};

/// Ends the calling plain thread's waiter, if it has one, as the end of the thread would.
void end_thread_waiter() noexcept;

}  // namespace sinew::detail
