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
    if (needs_inheritance()) [[unlikely]] {
      inherit_as_caller();
    }
    return true;
  }

  [[gnu::always_inline]] void unlock() {
    detail::Waiter& self = detail::current_waiter();
    {
      const Locked locked(lock_);
      if (self.held == this && waiters_.empty() && !is_inherited_) [[likely]] {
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
    /// Reads the holder without the lock, as awaited() must.
    Awaited awaited() const noexcept override SINEW_UNCHECKED_LOCKING;
    void result() const { mutex_->add_to_held(detail::current_waiter()); }

   private:
    friend Mutex;
    Locking(Mutex& mutex, bool insists) noexcept
        : QueuedOperation(mutex.lock_, mutex.waiters_), mutex_(&mutex), insists_(insists) {}

    Mutex* mutex_;
    /// It must be handed the mutex, and not just woken to compete for it.
    bool insists_;
    /// It has been woken to compete for the mutex, and has not done so yet.
    bool invited_ = false;
    /// It has competed and lost, so it queues again in front of its equals.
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
  /// Whether it is free, or its holder is running.
  bool may_be_unlocked_soon() noexcept;
  void wait_for_lock();
  void unlock_for_waiters(detail::Waiter& self);
  /// Whether a waiter outranks the holder, which must then inherit its priority.
  [[nodiscard]] bool needs_inheritance() const noexcept SINEW_REQUIRES(lock_) {
    return !waiters_.empty() &&
           waiters_.first()->priority() > holder_->base_priority.load(std::memory_order_relaxed);
  }
  void inherit_as_caller() noexcept SINEW_REQUIRES(lock_);
  /// Makes what the holder inherits match the first waiter.
  void update_inheritance(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);
  void end_inheritance(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);

  // Small, so that it is likely to share a cache line with what it guards.
  [[no_unique_address]] Lock lock_;
  /// The holder has inherited a priority through `inherited_`.
  bool is_inherited_ SINEW_GUARDED_BY(lock_) = false;
  /// A waiter, of `invited_priority_`, has been woken to compete: see mutex.cpp.
  bool invitation_out_ SINEW_GUARDED_BY(lock_) = false;
  detail::Waiter* holder_ SINEW_GUARDED_BY(lock_) = nullptr;
  /// Links of the holder's list of mutexes, which only the holder uses.
  Mutex* next_held_ = nullptr;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
  /// It is stale in the first of that list, which saves unlock() a store.
  Mutex* previous_held_ = nullptr;
  [[no_unique_address]] detail::InheritedPriority inherited_ SINEW_GUARDED_BY(lock_);
  std::uint8_t invited_priority_ SINEW_GUARDED_BY(lock_) = 0;
};

}  // namespace sinew
