// `mutex` guards the list, and is taken before any channel's lock. A ring grows under its channel's
// lock, so it announces itself on `arrivals` instead, and whoever next takes the mutex lists it.
#include "runtime/reclaim/large_rings.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <sinew/coro/lasting.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/ring.hpp>

#include "platform/futex.hpp"

namespace sinew::detail {

struct InLargeRings;

struct LargeRing : Link<InLargeRings> {
  Lock* lock;
  void* ring;
  ShrinkRing shrink;
  LargeRing* next_arrival;
  std::size_t size_at_last_look;
};

namespace {

struct LargeRings {
  LargeRings() noexcept;

  std::unique_lock<std::mutex> lock() noexcept {
    std::unique_lock held(mutex);
    for (LargeRing* ring = arrivals.exchange(nullptr); ring != nullptr; ring = ring->next_arrival) {
      list.push_back(*ring);
    }
    return held;
  }

  std::mutex mutex;
  List<LargeRing, InLargeRings> list;
  std::atomic<LargeRing*> arrivals{nullptr};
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

bool shrink_each(bool at_once) noexcept {
  bool needs_another_look = false;
  const std::unique_lock lock = large_rings->lock();
  const List<LargeRing, InLargeRings>& list = large_rings->list;
  for (LargeRing* each = list.first(); each != nullptr; each = list.after(*each)) {
    const Locked locked(*each->lock);
    const RingUse use = each->shrink(each->ring, at_once);
    // A plain thread may be draining it.
    const bool has_changed = std::exchange(each->size_at_last_look, use.size) != use.size;
    if (use.is_large && (use.size == 0 || has_changed)) needs_another_look = true;
  }
  return needs_another_look;
}

}  // namespace

LargeRing* watch_large_ring(Lock& lock, void* ring, ShrinkRing shrink) noexcept {
  auto* const entry = new (std::nothrow) LargeRing{{}, &lock, ring, shrink, nullptr, 0};
  if (entry == nullptr) return nullptr;
  entry->next_arrival = large_rings->arrivals;
  while (!large_rings->arrivals.compare_exchange_weak(entry->next_arrival, entry)) {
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

bool age_large_rings() noexcept { return shrink_each(false); }

void trim_large_rings() noexcept { shrink_each(true); }

}  // namespace sinew::detail
