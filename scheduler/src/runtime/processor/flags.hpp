// A processor's flags: the one word through which other threads reach it.
//
// A running processor reads the word at each switch, and goes to its scheduler loop if any bit is
// set. A sleeping one blocks on the word as a futex. If it has a reactor it sleeps there instead,
// and is woken through the reactor's eventfd.
//
// No wake-up can be lost, because "there is work" and "I am asleep" are bits of the same word: of
// two atomic updates, the second sees the first.
#pragma once

#include <cstdint>

#include "platform/futex.hpp"
#include "runtime/reactor/reactor.hpp"

namespace sinew::detail {

class ProcessorFlags {
 public:
  // Requests from other threads. Each of these ends a sleep.

  /// There are messages in its inbox.
  static constexpr std::uint32_t kInbox = 1 << 0;
  /// Its timers or its scheduler's state have changed, so it is to do its maintenance now.
  static constexpr std::uint32_t kMaintenance = 1 << 1;
  /// It is to look for tasks to steal, and has already been counted as a searcher.
  static constexpr std::uint32_t kSearch = 1 << 2;
  /// Its thread is to end.
  static constexpr std::uint32_t kQuit = 1 << 3;
  static constexpr std::uint32_t kWork = kInbox | kMaintenance | kQuit;

  /// Raised by the monitor on a busy processor, which shows that it still switches by clearing it.
  static constexpr std::uint32_t kHeartbeat = 1 << 8;

  // Its state.

  /// It has no task, and is searching for one or asleep.
  static constexpr std::uint32_t kIdle = 1 << 4;
  /// It has to be woken.
  static constexpr std::uint32_t kAsleep = 1 << 5;
  /// It was added for a stuck processor and is no longer needed, so it is to retire.
  static constexpr std::uint32_t kDismissed = 1 << 6;
  /// Its thread has ended.
  static constexpr std::uint32_t kRetired = 1 << 7;
  /// It was added for urgent tasks, and steals none: see runtime/scheduler/thread_policy.hpp.
  static constexpr std::uint32_t kReserved = 1 << 9;

  /// For the processor, while it is awake. Every later sleep is in that reactor.
  void sleep_in(Reactor* reactor) noexcept { reactor_ = reactor; }
  [[nodiscard]] const Reactor* reactor() const noexcept { return reactor_; }

  /// A load that orders no memory, for the test at each switch.
  [[nodiscard]] std::uint32_t peek() const noexcept {
    return word_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool has(std::uint32_t bits) const noexcept { return (word_ & bits) != 0; }

  /// Each returns the word as it was. raise() is set(), and also wakes the processor if it sleeps.
  std::uint32_t set(std::uint32_t bits) noexcept { return word_.fetch_or(bits); }
  std::uint32_t clear(std::uint32_t bits) noexcept { return word_.fetch_and(~bits); }
  std::uint32_t raise(std::uint32_t bits) noexcept {
    const std::uint32_t before = set(bits);
    wake_if_asleep(before);
    return before;
  }

  /// Raises `bits` if the word has all of `required` and none of `forbidden`.
  bool raise_if(std::uint32_t bits, std::uint32_t required, std::uint32_t forbidden) noexcept {
    std::uint32_t before = word_;
    do {
      if ((before & (required | forbidden)) != required) return false;
    } while (!word_.compare_exchange_weak(before, before | bits));
    wake_if_asleep(before);
    return true;
  }

  /// Having set kAsleep, blocks until something is raised, a descriptor is ready or the deadline
  /// comes.
  void sleep(TimePoint deadline) noexcept {
    const std::uint32_t word = word_;
    if ((word & (kWork | kSearch)) != 0) return;
    if (Reactor* const reactor = reactor_) return reactor->gather(deadline);
    futex_wait(word_, word, deadline);
  }

  void wake() noexcept {
    if (const Reactor* const reactor = reactor_) return reactor->ring_doorbell();
    futex_wake(&word_);
  }

 private:
  void wake_if_asleep(std::uint32_t before) noexcept {
    if ((before & (kAsleep | kWork | kSearch)) == kAsleep) wake();
  }

  FutexWord word_{0};
  std::atomic<Reactor*> reactor_{nullptr};
};

}  // namespace sinew::detail
