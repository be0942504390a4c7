// The usual way to keep enlisted operations: a queue under the Lock of the thing awaited.
#pragma once

#include <cstdint>
#include <sinew/operation.hpp>

namespace sinew {

class QueuedOperation;

/// Operations in order of their waiters' priority, and then of arrival. It takes one word and never
/// allocates. Its owner's Lock must be held for every call.
class WaitQueue {
 public:
  constexpr WaitQueue() noexcept = default;
  WaitQueue(const WaitQueue&) = delete;
  WaitQueue& operator=(const WaitQueue&) = delete;

  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  /// Null if there is none. Its wait may have ended already, which complete() will tell.
  [[nodiscard]] QueuedOperation* first() const noexcept { return first_; }
  /// The operation behind `operation`, or null if that is the last.
  [[nodiscard]] inline QueuedOperation* after(const QueuedOperation& operation) const noexcept;
  /// Whether anyone but `waiter` waits here. One select may be on both sides of a channel.
  [[nodiscard]] inline bool has_other_than(const detail::Waiter& waiter) const noexcept;

  /// Queues it behind those of its priority or, with `ahead`, in front of them.
  inline void push(QueuedOperation& operation, bool ahead = false) noexcept;
  inline void remove(QueuedOperation& operation) noexcept;

  /// Removes and completes the first operation that can still win. Null if there is none.
  inline QueuedOperation* complete_first(Wakeups& wakeups) noexcept;
  void complete_all(Wakeups& wakeups) noexcept {
    while (complete_first(wakeups) != nullptr) {
    }
  }

 private:
  void insert(QueuedOperation& operation, bool ahead) noexcept;
  void extract(QueuedOperation& operation) noexcept;

  QueuedOperation* first_ = nullptr;
};

/// An operation that waits in a WaitQueue. A derived class supplies attempt(), result() and an
/// enlist() that calls enlist_unless().
class QueuedOperation : public Operation {
 public:
  void withdraw() noexcept override;
  [[nodiscard]] bool is_queued() const noexcept override { return true; }

  /// The waiter's priority when it enlisted. A waiter whose priority changes enlists again.
  [[nodiscard]] std::uint8_t priority() const noexcept { return priority_; }

 protected:
  QueuedOperation(Lock& lock, WaitQueue& queue) noexcept
      : queue_(&queue),
        lock_distance_low_(static_cast<std::uint16_t>(distance(queue, lock))),
        lock_distance_high_(static_cast<std::int32_t>(distance(queue, lock) >> 16)) {}
  /// For a class that chooses its queue in enlist(), and so must override withdraw() too.
  QueuedOperation() noexcept = default;

  /// Joins the queue unless `ready()`, which is called under the lock. (Clang's lock analysis
  /// cannot tell that `lock()` is the lock that `ready` requires.)
  template <class Ready>
  [[gnu::always_inline]] bool enlist_unless(Ready ready) noexcept SINEW_UNCHECKED_LOCKING {
    return enlist_unless(lock(), ready);
  }
  /// The same, a little quicker for a caller that has the queue's lock at hand.
  template <class Ready>
  [[gnu::always_inline]] bool enlist_unless(Lock& lock,
                                            Ready ready) noexcept SINEW_UNCHECKED_LOCKING {
    const Locked locked(lock);
    if (ready()) return false;
    queue_->push(*this);
    return true;
  }

  [[nodiscard]] bool queued() const noexcept { return next_ != nullptr; }
  /// The queue that the constructor was given.
  [[nodiscard]] WaitQueue& queue() const noexcept { return *queue_; }

 private:
  friend WaitQueue;

  /// The unit of a distance. A Lock is aligned at least as strictly as a queue.
  static constexpr std::intptr_t kUnit = alignof(WaitQueue);
  static std::int64_t distance(const WaitQueue& from, const Lock& to) noexcept {
    return static_cast<std::intptr_t>(reinterpret_cast<std::uintptr_t>(&to) -
                                      reinterpret_cast<std::uintptr_t>(&from)) /
           kUnit;
  }
  [[nodiscard]] Lock& lock() const noexcept {
    const std::int64_t units = std::int64_t{lock_distance_high_} << 16 | lock_distance_low_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *reinterpret_cast<Lock*>(reinterpret_cast<std::uintptr_t>(queue_) +
                                    static_cast<std::uintptr_t>(units * kUnit));
  }

  WaitQueue* queue_ = nullptr;
  /// The queue is a circular list. This is null while the operation is not in it.
  QueuedOperation* next_ = nullptr;
  QueuedOperation* previous_ = nullptr;
  /// Neighbours of equal priority form a *run*, whose first and last point to each other here, so
  /// that an insertion skips whole runs.
  QueuedOperation* other_end_ = nullptr;
  std::uint8_t priority_ = 0;
  /// Where the lock is, counted from the queue. This fits beside the priority, as a pointer would
  /// not, and a parked stackless task holds an operation and little else.
  std::uint16_t lock_distance_low_ = 0;
  std::int32_t lock_distance_high_ = 0;
};

QueuedOperation* WaitQueue::after(const QueuedOperation& operation) const noexcept {
  return operation.next_ != first_ ? operation.next_ : nullptr;
}

bool WaitQueue::has_other_than(const detail::Waiter& waiter) const noexcept {
  if (first_ == nullptr) [[likely]] {
    return false;
  }
  const QueuedOperation* operation = first_;
  while (&operation->waiter() == &waiter) {
    operation = operation->next_;
    if (operation == first_) return false;
  }
  return true;
}

void WaitQueue::push(QueuedOperation& operation, bool ahead) noexcept {
  operation.priority_ = operation.waiter().priority.load(std::memory_order_relaxed);
  if (SINEW_RARELY(first_ != nullptr)) return insert(operation, ahead);
  first_ = operation.next_ = operation.previous_ = operation.other_end_ = &operation;
}

void WaitQueue::remove(QueuedOperation& operation) noexcept {
  if (operation.next_ == &operation) [[likely]] {
    first_ = nullptr;
  } else {
    extract(operation);
  }
  operation.next_ = nullptr;
}

[[gnu::always_inline]] QueuedOperation* WaitQueue::complete_first(Wakeups& wakeups) noexcept {
  while (QueuedOperation* const operation = first_) {
    remove(*operation);
    if (operation->complete(wakeups)) [[likely]] {
      return operation;
    }
  }
  return nullptr;
}

}  // namespace sinew
