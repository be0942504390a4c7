// A first-in, first-out queue between threads, on moodycamel's ConcurrentQueue.
//
// ConcurrentQueue is lock-free for a producer that has a token of its own. Left to itself it would
// allocate one for every thread that ever pushes, and keep no order between them. Here there are a
// fixed few, the *lanes*. A push claims whichever lane is free, so it waits for no other push, not
// even for one whose thread has been preempted, unless every lane is taken. Each item carries a
// ticket from a shared counter, by which the consumer restores the order.
#pragma once

#include <concurrentqueue.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "platform/relaxed.hpp"
#include "platform/spin.hpp"

namespace sinew::detail {

template <class T>
class CrossThreadQueue {
 public:
  /// False only if it is out of memory, and never for an empty queue.
  [[nodiscard]] bool push(T item) noexcept {
    const std::size_t lane = claim(0, kLanes);
    auto& [queue, token] = (*lanes_)[lane];
    const bool pushed = queue.enqueue(token, {next_ticket_++, item});
    // Pairs with the loads of `pushed_`, so that the consumer finds what it has counted.
    if (pushed) pushed_[lane].store(pushed_[lane] + 1, std::memory_order_release);
    release(lane);
    return pushed;
  }

  /// The oldest item, for consumers that take turns. It misses no push that happened before.
  [[nodiscard]] bool pop(T& item) noexcept {
    // An item that was pushed before one that has been found is sure to be found by the next pass.
    while (fetch_heads()) {
    }
    auto& oldest = *std::ranges::min_element(heads_, [](const auto& one, const auto& other) {
      return one && (!other || static_cast<std::ptrdiff_t>(one->ticket - other->ticket) < 0);
    });
    if (!oldest) return false;
    item = oldest->item;
    oldest.reset();
    recent_peak_ = std::max(recent_peak_, approximate_size());
    popped_.add(1);
    return true;
  }

  /// Any item, for consumers that run at the same time. A queue uses either this or the rest.
  [[nodiscard]] bool pop_any(T& item) noexcept {
    Entry entry{};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (dequeue(lane, entry)) return item = entry.item, true;
    }
    return false;
  }

  [[nodiscard]] std::size_t approximate_size() const noexcept {
    std::size_t size = 0 - popped_.get();
    for (const auto& count : pushed_) size += count.load(std::memory_order_acquire);
    return static_cast<std::ptrdiff_t>(size) > 0 ? size : 0;
  }

  /// For the consumer. ConcurrentQueue keeps the memory of its peak. This frees that if the queue
  /// is empty, and has held far less since the last call.
  void shrink() noexcept try {
    const std::size_t recent = std::exchange(recent_peak_, 0);
    peak_ = std::max(peak_, recent);
    if (peak_ <= kKeptItems || recent > peak_ / 4) return;
    auto other = std::make_unique<Lanes>();
    for (std::size_t lane = 0; lane < kLanes; ++lane) claim(lane, lane + 1);
    if (approximate_size() == 0) lanes_.swap(other), peak_ = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) release(lane);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the old lanes still work
  }

 private:
  /// A push takes some tens of nanoseconds, so more than this seldom overlap.
  static constexpr std::size_t kLanes = 4;
  /// Some tens of kilobytes, which are not worth giving back.
  static constexpr std::size_t kKeptItems = 4096;

  struct Entry {
    std::size_t ticket;
    T item;
  };

  /// A queue to each token, since Valgrind takes a queue's earlier producers for leaks.
  struct Lane {
    /// Gets its first block now, since ConcurrentQueue says nothing if it cannot.
    Lane() {
      Entry entry{};
      if (!token.valid() || !queue.enqueue(token, entry)) throw std::bad_alloc();
      queue.try_dequeue(entry);
    }

    moodycamel::ConcurrentQueue<Entry> queue{1};
    moodycamel::ProducerToken token{queue};
  };
  using Lanes = std::array<Lane, kLanes>;

  /// Claims the first free lane from `first` up to `end`.
  std::size_t claim(std::size_t first, std::size_t end) noexcept {
    for (Backoff backoff;; backoff.pause()) {
      for (std::size_t lane = first; lane < end; ++lane) {
        if (!claimed_[lane].exchange(true, std::memory_order_acquire)) return lane;
      }
    }
  }
  void release(std::size_t lane) noexcept {
    claimed_[lane].store(false, std::memory_order_release);
  }

  bool dequeue(std::size_t lane, Entry& entry) noexcept {
#ifdef __SANITIZE_THREAD__
    // TSan cannot follow the fences with which ConcurrentQueue reuses its slots.
    const auto unclaim = [lane](CrossThreadQueue* self) { self->release(lane); };
    const std::unique_ptr<CrossThreadQueue, decltype(unclaim)> claimed(
        (claim(lane, lane + 1), this), unclaim);
#endif
    auto& [queue, token] = (*lanes_)[lane];
    return queue.try_dequeue_from_producer(token, entry);
  }

  /// Takes the next item of each lane whose head is empty. Returns whether it found any.
  bool fetch_heads() noexcept {
    bool found = false;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      if (heads_[lane] || fetched_[lane] == pushed_[lane].load(std::memory_order_acquire)) continue;
      found = dequeue(lane, heads_[lane].emplace());
      ++fetched_[lane];
    }
    return found;
  }

  std::unique_ptr<Lanes> lanes_ = std::make_unique<Lanes>();
  // The producers' cache line.
  alignas(64) std::array<std::atomic<bool>, kLanes> claimed_{};
  std::array<std::atomic<std::size_t>, kLanes> pushed_{};
  std::atomic<std::size_t> next_ticket_{0};
  // The consumer's.
  alignas(64) Relaxed<std::size_t> popped_;
  std::array<std::optional<Entry>, kLanes> heads_{};  // taken from each lane, and not yet popped
  std::array<std::size_t, kLanes> fetched_{};
  std::size_t recent_peak_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace sinew::detail
