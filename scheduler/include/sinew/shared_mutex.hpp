// A lock for many readers or one writer.
#pragma once

#include <cstddef>
#include <sinew/wait_queue.hpp>

namespace sinew {

/// Shaped like std::shared_mutex. Waiters enter by priority and then in order, so neither readers
/// nor writers starve. Unlike Mutex it has no priority inheritance.
///
/// Locking it again while holding it exclusively, or unlocking what is not held, throws UsageError.
class SharedMutex {
 public:
  constexpr SharedMutex() noexcept = default;

  /// Neither throws Cancelled.
  void lock() { lock(true); }
  void lock_shared() { lock(false); }

  bool try_lock() { return try_lock(true); }
  bool try_lock_shared() { return try_lock(false); }
  void unlock();
  void unlock_shared();

  class [[nodiscard]] Locking final : public QueuedOperation {
   public:
    bool attempt() override;
    bool enlist() noexcept override;
    void withdraw() noexcept override;
    /// Reads the writer without the lock, as awaited() must.
    Awaited awaited() const noexcept override SINEW_UNCHECKED_LOCKING;
    void result() const noexcept {}

   private:
    friend SharedMutex;
    Locking(SharedMutex& mutex, bool exclusive) noexcept
        : QueuedOperation(mutex.lock_, mutex.waiters_), mutex_(&mutex), exclusive_(exclusive) {}

    SharedMutex* mutex_;
    bool exclusive_;
  };

  /// These can be selected, timed out and cancelled.
  Locking locking() noexcept { return {*this, true}; }
  Locking locking_shared() noexcept { return {*this, false}; }

 private:
  bool try_lock(bool exclusive);
  /// Whether nobody waits, and its holders may be running.
  bool may_be_unlocked_soon() noexcept;
  void lock(bool exclusive);
  bool try_enter(bool exclusive, detail::Waiter& waiter) noexcept SINEW_REQUIRES(lock_);
  [[nodiscard]] bool has_room(bool exclusive) const noexcept SINEW_REQUIRES(lock_);
  /// has_room(), and the waiter outranks all who are queued.
  [[nodiscard]] bool may_enter(bool exclusive, const detail::Waiter& waiter) const noexcept
      SINEW_REQUIRES(lock_);
  void enter(bool exclusive, detail::Waiter& waiter) noexcept SINEW_REQUIRES(lock_);
  void admit_waiters(Wakeups& wakeups) noexcept SINEW_REQUIRES(lock_);

  Lock lock_;
  detail::Waiter* writer_ SINEW_GUARDED_BY(lock_) = nullptr;
  std::size_t readers_ SINEW_GUARDED_BY(lock_) = 0;
  /// Where the latest holder was running. A task on that processor need not spin for it.
  const detail::Processor* entered_on_ SINEW_GUARDED_BY(lock_) = nullptr;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
};

}  // namespace sinew
