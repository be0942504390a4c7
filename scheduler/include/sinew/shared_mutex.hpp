// A lock for many readers or one writer.
#pragma once

#include <cstddef>
#include <sinew/wait_queue.hpp>

namespace sinew {

/// Shaped like std::shared_mutex. Waiters enter by priority and then in order, so neither readers
/// nor writers starve. Unlike Mutex it lends no priority.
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
    Awaited awaited() const noexcept override;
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
  void lock(bool exclusive);
  bool try_enter(bool exclusive, detail::Waiter& waiter) noexcept;
  [[nodiscard]] bool has_room(bool exclusive) const noexcept;
  [[nodiscard]] bool may_enter(bool exclusive, const detail::Waiter& waiter) const noexcept;
  void enter(bool exclusive, detail::Waiter& waiter) noexcept;
  void admit_waiters(Wakeups& wakeups) noexcept;

  Lock lock_;
  detail::Waiter* writer_ = nullptr;
  std::size_t readers_ = 0;
  WaitQueue waiters_;
};

}  // namespace sinew
