// `mutex` guards the list of large rings, and is taken before any channel's lock. A ring grows
// under its channel's lock, and so cannot take the mutex. It pushes itself on the lock-free stack
// `unlisted` instead, and the next thread to take the mutex moves it to the list.
#include "runtime/reclaim/large_rings.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/ring.hpp>

#include "platform/blocking_mutex.hpp"
#include "platform/futex.hpp"

namespace sinew::detail {

struct InLargeRings;

struct LargeRing : Link<InLargeRings> {
  /// The channel's lock, which guards the ring.
  Lock* lock;
  void* ring;
  ShrinkRing shrink;
  LargeRing* next_unlisted;
  /// How many elements the ring held when it was last visited.
  std::size_t previous_size;
};

namespace {

struct LargeRings {
  LargeRings() noexcept;

  /// Takes the mutex, and brings the list up to date.
  std::unique_lock<BlockingMutex> lock() noexcept {
    std::unique_lock held(mutex);
    for (LargeRing* ring = unlisted.exchange(nullptr); ring != nullptr;
         ring = ring->next_unlisted) {
      list.push_back(*ring);
    }
    return held;
  }

  BlockingMutex mutex;
  List<LargeRing, InLargeRings> list;
  std::atomic<LargeRing*> unlisted{nullptr};
};

[[gnu::init_priority(coro::kLoadFirst)]] coro::NoDestructor<LargeRings> large_rings;

LargeRings::LargeRings() noexcept {
  // The child forgets its parent's rings, whose locks may be held by threads that it lacks.
  const auto in_child = [] {
    large_rings->mutex.unlock();
    const std::unique_lock lock = large_rings->lock();
    large_rings->list.unlink();
    std::construct_at(&large_rings->list);
  };
  pthread_atfork([] { large_rings->mutex.lock(); }, [] { large_rings->mutex.unlock(); }, in_child);
}

}  // namespace

bool shrink_large_rings(bool at_once) noexcept {
  bool may_free_more = false;
  const std::unique_lock lock = large_rings->lock();
  const List<LargeRing, InLargeRings>& list = large_rings->list;
  for (LargeRing* each = list.first(); each != nullptr; each = list.after(*each)) {
    const Locked locked(*each->lock);
    const RingUse use = each->shrink(each->ring, at_once);
    // A plain thread may be draining the ring, which does not count as activity of any scheduler.
    const bool has_changed = std::exchange(each->previous_size, use.size) != use.size;
    if (use.is_large && (use.size == 0 || has_changed)) may_free_more = true;
  }
  return may_free_more;
}

LargeRing* watch_large_ring(Lock& lock, void* ring, ShrinkRing shrink) noexcept {
  auto* const entry = new (std::nothrow) LargeRing{{}, &lock, ring, shrink, nullptr, 0};
  if (entry == nullptr) return nullptr;
  entry->next_unlisted = large_rings->unlisted;
  while (!large_rings->unlisted.compare_exchange_weak(entry->next_unlisted, entry)) {
  }
  return entry;
}

void forget_large_ring(LargeRing* entry) noexcept {
  const std::unique_lock lock = large_rings->lock();
  entry->unlink();
  delete entry;
}

void discard_pages(void* memory, std::size_t bytes) noexcept {
  const ErrnoKeeper keeper;
  const auto page = static_cast<std::size_t>(getpagesize());
  if (std::align(page, page, memory, bytes) != nullptr) {
    madvise(memory, bytes / page * page, MADV_DONTNEED);
  }
}

}  // namespace sinew::detail
