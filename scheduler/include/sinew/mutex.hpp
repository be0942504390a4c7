// A lock that parks the task instead of blocking its thread.
#pragma once

#include <sinew/wait_queue.hpp>

namespace sinew {

/// Shaped like std::mutex, so std::lock_guard and std::unique_lock fit. Its holder may wait, yield
/// and change thread, and inherits the priority of its highest waiter, through chains of mutexes
/// too. Waiters are served by priority and then in order; one that a running task overtakes is
/// handed the mutex at the next unlock.
///
/// Locking it twice, or unlocking it without holding it, throws UsageError. A task that ends while
/// holding it ends the process.
class Mutex {
 public:
  constexpr Mutex() noexcept = default;

  /// Never throws Cancelled.
  [[gnu::always_inline]] void lock() {
    if (!try_lock()) wait_for_lock();
  }

  [[gnu::always_inline]] bool try_lock() {
    detail::Waiter& self = detail::current_waiter();
    const Locked locked(lock_);
    if (holder_ != nullptr) return false;
    holder_ = &self;
    add_to_held(self);
    if (owes_loan()) [[unlikely]] {
      lend_to_caller();
    }
    return true;
  }

  [[gnu::always_inline]] void unlock() {
    detail::Waiter& self = detail::current_waiter();
    {
      const Locked locked(lock_);
      if (self.held == this && waiters_.empty() && !lent_) [[likely]] {
        holder_ = nullptr;
        self.held = next_held_;
        return;
      }
    }
    unlock_for_waiters(self);
  }

  class [[nodiscard]] Locking final : public QueuedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    void withdraw() noexcept override;
    Awaited awaited() const noexcept override;
    void result() const { mutex_->add_to_held(detail::current_waiter()); }

   private:
    friend Mutex;
    Locking(Mutex& mutex, bool insists) noexcept
        : QueuedOperation(mutex.lock_, mutex.waiters_), mutex_(&mutex), insists_(insists) {}

    Mutex* mutex_;
    bool insists_;          // on being handed the mutex, not woken to compete for it
    bool invited_ = false;  // to compete, and has not yet done so
    bool overtaken_ = false;
  };

  /// Takes the lock like lock(), but can be selected, timed out and cancelled.
  Locking locking() noexcept { return {*this, true}; }

 private:
  friend void set_priority(int priority);

  [[gnu::always_inline]] void add_to_held(detail::Waiter& self) noexcept {
    next_held_ = std::exchange(self.held, this);
    if (next_held_ != nullptr) next_held_->previous_held_ = this;
  }
  void remove_from_held(detail::Waiter& self) noexcept;
  void wait_for_lock();
  void unlock_for_waiters(detail::Waiter& self);
  [[nodiscard]] bool owes_loan() const noexcept {
    return !waiters_.empty() &&
           waiters_.first()->priority() > holder_->base_priority.load(std::memory_order_relaxed);
  }
  void lend_to_caller() noexcept;
  void update_loan(Wakeups& wakeups) noexcept;
  void end_loan(Wakeups& wakeups) noexcept;

  // Small, so that it is likely to share a cache line with what it guards.
  [[no_unique_address]] Lock lock_;
  bool lent_ = false;
  bool invitation_out_ = false;
  detail::Waiter* holder_ = nullptr;
  Mutex* next_held_ = nullptr;  // in the holder's list
  WaitQueue waiters_;
  Mutex* previous_held_ = nullptr;  // stale in the first of that list, which saves unlock() a store
  [[no_unique_address]] detail::InheritedPriority loan_;
  std::uint8_t invited_priority_ = 0;
};

}  // namespace sinew
