// Counts a scheduler's tasks, and refuses new ones once it is closed.
//
// A processor pays for places in batches and keeps those of ended tasks as *credits*, which it
// returns at each tending and before it idles. So the count is never too low, and it is zero only
// when no task is left.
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

  /// For a running task, whose own place keeps the count above zero.
  void add(std::uint32_t places) noexcept { word_ += places; }

  /// Returns whether only daemons are left.
  bool release(std::uint32_t places) noexcept { return subtract(places); }
  void release_daemon() noexcept { subtract(kDaemon); }

  /// Returns false if it was closed already.
  bool close() noexcept {
    closed_ = true;
    return (word_.fetch_or(kClosed) & kClosed) == 0;
  }
  /// May lag, for a caller that has not heard from whoever closed it.
  [[nodiscard]] bool closed() const noexcept { return closed_.load(std::memory_order_relaxed); }
  /// Never lags. A processor that is added after shutdown has counted them hears from nobody.
  [[nodiscard]] bool closed_by_now() const noexcept { return closed_; }

  [[nodiscard]] std::uint64_t count(bool with_daemons) const noexcept {
    const std::uint64_t word = word_ & ~kClosed;
    return word % kDaemon + (with_daemons ? word / kDaemon : 0);
  }

  /// Completes when no task is left, counting daemons or not.
  class Emptying final : public QueuedOperation {
   public:
    Emptying(TaskCounter& task_counter, bool with_daemons) noexcept
        : QueuedOperation(task_counter.lock_,
                          with_daemons ? task_counter.awaiting_all_ : task_counter.awaiting_),
          counter_(task_counter),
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

  std::atomic<bool> closed_{false};  // a copy, on a cache line that is seldom written
  alignas(64) std::atomic<std::uint64_t> word_{0};
  Lock lock_;
  WaitQueue awaiting_;
  WaitQueue awaiting_all_;
};

}  // namespace sinew::detail
