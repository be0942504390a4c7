// A queue between threads.
//
// ConcurrentQueue keeps no order between producers, and a record of each thread that has ever
// produced. So all producers share one token, under a lock: order is total and memory stays flat.
// Consumers take no lock, and so never wait for a producer that has been preempted.
#pragma once

#include <concurrentqueue.h>

#include <new>
#include <sinew/lock.hpp>

namespace sinew::detail {

template <class T>
class CrossQueue {
 public:
  /// ConcurrentQueue itself says nothing if it cannot get its first memory.
  CrossQueue() {
    T item{};
    if (!token_.valid() || !queue_.enqueue(token_, item)) throw std::bad_alloc();
    queue_.try_dequeue_from_producer(token_, item);
  }

  /// False only if it is out of memory, and never for an empty queue.
  [[nodiscard]] bool push(T item) noexcept {
    const Locked locked(producers_);
    return queue_.enqueue(token_, item);
  }

  /// False is exact for a sole consumer, about pushes that happened before. Otherwise it is a hint.
  [[nodiscard]] bool pop(T& item) noexcept {
#ifdef __SANITIZE_THREAD__
    const Locked locked(producers_);  // TSan cannot follow the fences with which slots are reused
#endif
    return queue_.try_dequeue_from_producer(token_, item);
  }

  [[nodiscard]] std::size_t approximate_size() const noexcept { return queue_.size_approx(); }

 private:
  moodycamel::ConcurrentQueue<T> queue_;
  moodycamel::ProducerToken token_{queue_};
  Lock producers_;
};

}  // namespace sinew::detail
