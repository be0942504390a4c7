// The live-task counter: counts a scheduler's tasks, and refuses new ones once it is closed.
//
// So that starting a task need not touch it, each processor reserves *slots* in it in batches, and
// keeps those of ended tasks for a while (runtime/processor/reserved_slots.hpp). The count may
// therefore be too high, but never too low, and it is zero only when no task is left.
//
// One word holds it all: ordinary tasks and slots in the low half, daemons above, and kClosed.
#pragma once

#include <atomic>
#include <cstdint>
#include <sinew/wait_queue.hpp>

namespace sinew::detail {

class TaskCounter {
 public:
  /// Counts one more task, unless it is closed.
  [[nodiscard]] bool admit(bool daemon) noexcept {
    std::uint64_t word = word_;
    do {
      if ((word & kClosed) != 0) return false;
    } while (!word_.compare_exchange_weak(word, word + (daemon ? kDaemon : 1)));
    return true;
  }

  /// For a running task, whose own slot keeps the count above zero.
  void add(std::uint32_t slots) noexcept { word_ += slots; }

  /// Returns whether only daemons are left.
  bool release(std::uint32_t slots) noexcept { return subtract(slots); }
  void release_daemon() noexcept { subtract(kDaemon); }

  /// Returns false if it was closed already.
  bool close() noexcept {
    closed_ = true;
    return (word_.fetch_or(kClosed) & kClosed) == 0;
  }
  /// A relaxed load, which may miss a close that the caller has not been told of.
  [[nodiscard]] bool closed() const noexcept { return closed_.load(std::memory_order_relaxed); }
  /// Never misses a close. A processor that is added during shutdown is told of it by nobody.
  [[nodiscard]] bool closed_by_now() const noexcept { return closed_; }

  [[nodiscard]] std::uint64_t count(bool with_daemons) const noexcept {
    const std::uint64_t word = word_ & ~kClosed;
    return word % kDaemon + (with_daemons ? word / kDaemon : 0);
  }

  /// Completes when no task is left, counting daemons or not.
  class Emptying final : public QueuedOperation {
   public:
    // It only remembers which queue is its own.
    Emptying(TaskCounter& counter, bool with_daemons) noexcept SINEW_UNCHECKED_LOCKING
        : QueuedOperation(counter.lock_, with_daemons ? counter.awaiting_all_ : counter.awaiting_),
          counter_(counter),
          with_daemons_(with_daemons) {}
    bool attempt() override { return counter_.count(with_daemons_) == 0; }
    bool enlist() noexcept override {
      return enlist_unless([this] { return attempt(); });
    }
    void result() const noexcept {}
    Awaited awaited() const noexcept override { return {.action = "for the tasks of a scheduler"}; }

   private:
    TaskCounter& counter_;
    bool with_daemons_;
  };

 private:
  static constexpr std::uint64_t kDaemon = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kClosed = std::uint64_t{1} << 63;

  [[gnu::noinline]] bool subtract(std::uint64_t amount) noexcept {
    if ((word_ -= amount) % kDaemon != 0) return false;
    Wakeups wakeups;
    const Locked locked(lock_);
    // Counted again, for the sake of a waiter that has started a task and enlisted since.
    if (count(false) == 0) awaiting_.complete_all(wakeups);
    if (count(true) == 0) awaiting_all_.complete_all(wakeups);
    return true;
  }

  std::atomic<bool> closed_{false};  // a copy of kClosed, on a cache line that is seldom written
  alignas(64) std::atomic<std::uint64_t> word_{0};
  Lock lock_;
  /// Those who wait until only daemons are left, and until no task is left at all.
  WaitQueue awaiting_ SINEW_GUARDED_BY(lock_);
  WaitQueue awaiting_all_ SINEW_GUARDED_BY(lock_);
};

}  // namespace sinew::detail
