// The one word through which other threads reach a processor. A running processor reads it at each
// switch; a sleeping one blocks on it, or in its reactor, whose doorbell is then rung instead.
//
// No wake-up can be lost, because "there is work" and "I am asleep" are bits of the same word: of
// two atomic updates, the second sees the first.
#pragma once

#include <cstdint>

#include "os/futex.hpp"
#include "reactor/reactor.hpp"

namespace sinew::detail {

class Attention {
 public:
  // Raised by others. Each ends a sleep.
  static constexpr std::uint32_t kInbox = 1 << 0;
  static constexpr std::uint32_t kTick = 1 << 1;    // look at the alarms and the scheduler's state
  static constexpr std::uint32_t kSearch = 1 << 2;  // it has been counted as a searcher
  static constexpr std::uint32_t kQuit = 1 << 3;
  static constexpr std::uint32_t kWork = kInbox | kTick | kQuit;
  /// Raised by the monitor on a busy processor, to see whether it still switches.
  static constexpr std::uint32_t kWatched = 1 << 8;
  // Its state.
  static constexpr std::uint32_t kIdle = 1 << 4;       // it has no task: searching, or asleep
  static constexpr std::uint32_t kAsleep = 1 << 5;     // it has to be woken
  static constexpr std::uint32_t kDismissed = 1 << 6;  // an added processor that is to retire
  static constexpr std::uint32_t kRetired = 1 << 7;    // its thread has gone
  /// An added processor that takes no work from the others: see core/processor_pool.hpp.
  static constexpr std::uint32_t kReserved = 1 << 9;

  /// For the processor, while it is awake. Every later sleep is in that reactor.
  void sleep_in(Reactor* reactor) noexcept { reactor_ = reactor; }
  [[nodiscard]] const Reactor* reactor() const noexcept { return reactor_; }

  [[nodiscard]] std::uint32_t peek() const noexcept {
    return word_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool has(std::uint32_t bits) const noexcept { return (word_ & bits) != 0; }

  /// Each returns the word as it was.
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
