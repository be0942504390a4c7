// A queue between threads.
//
// ConcurrentQueue keeps no order between producers, and a record of each thread that has ever
// produced. So all producers share one token, under a lock: order is total and memory stays flat.
// Consumers take no lock, and so never wait for a producer that has been preempted.
#pragma once

#include <concurrentqueue.h>

#include <algorithm>
#include <memory>
#include <new>
#include <sinew/lock.hpp>

namespace sinew::detail {

template <class T>
class CrossQueue {
 public:
  /// False only if it is out of memory, and never for an empty queue.
  [[nodiscard]] bool push(T item) noexcept {
    const Locked locked(producers_);
    if (!storage_->queue.enqueue(storage_->token, item)) return false;
    const std::size_t pushed = pushed_.load(std::memory_order_relaxed) + 1;
    // Pairs with the load in approximate_size(), so that pop() finds what that has counted.
    pushed_.store(pushed, std::memory_order_release);
    if (pushed % kPeakInterval == 0) recent_peak_ = std::max(recent_peak_, approximate_size());
    return true;
  }

  /// False is exact for a sole consumer, about pushes that happened before. Otherwise it is a hint.
  [[nodiscard]] bool pop(T& item) noexcept {
#ifdef __SANITIZE_THREAD__
    const Locked locked(producers_);  // TSan cannot follow the fences with which slots are reused
#endif
    if (!storage_->queue.try_dequeue_from_producer(storage_->token, item)) return false;
    popped_.store(popped_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    return true;
  }

  /// This and shrink() are only for a queue whose consumers take turns.
  [[nodiscard]] std::size_t approximate_size() const noexcept {
    const std::size_t popped = popped_.load(std::memory_order_relaxed);
    const auto size = static_cast<std::ptrdiff_t>(pushed_.load(std::memory_order_acquire) - popped);
    return size > 0 ? static_cast<std::size_t>(size) : 0;
  }

  /// ConcurrentQueue keeps the memory of its peak. This frees that if the queue is empty, and has
  /// held far less since the last call. Nobody may pop meanwhile.
  void shrink() noexcept try {
    std::unique_ptr<Storage> old;  // freed once the lock is
    const Locked locked(producers_);
    const std::size_t recent = std::exchange(recent_peak_, 0);
    peak_ = std::max(peak_, recent);
    if (peak_ <= kKeptItems || recent > peak_ / 4 || approximate_size() > 0) return;
    old = std::exchange(storage_, std::make_unique<Storage>());
    peak_ = 0;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the old one still works
  }

 private:
  /// Some tens of kilobytes, which are not worth giving back.
  static constexpr std::size_t kKeptItems = 4096;
  /// Measuring at every push would fetch the consumer's cache line each time.
  static constexpr std::size_t kPeakInterval = 256;

  struct Storage {
    /// ConcurrentQueue itself says nothing if it cannot get its first memory.
    Storage() {
      T item{};
      if (!token.valid() || !queue.enqueue(token, item)) throw std::bad_alloc();
      queue.try_dequeue_from_producer(token, item);
    }

    moodycamel::ConcurrentQueue<T> queue;
    moodycamel::ProducerToken token{queue};
  };

  std::unique_ptr<Storage> storage_ = std::make_unique<Storage>();
  alignas(64) Lock producers_;
  std::atomic<std::size_t> pushed_{0};
  std::size_t recent_peak_ = 0;  // both under `producers_`
  std::size_t peak_ = 0;
  alignas(64) std::atomic<std::size_t> popped_{0};
};

}  // namespace sinew::detail
