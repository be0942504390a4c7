// A channel's buffer: a ring that can grow, and that gives its memory back once it is not needed.
//
// The reclaimer calls shrink() on a large ring every second or so, under its channel's lock. That
// lowers room() without freeing anything, and grow() raises it again for as long as the memory is
// there. So the next call can tell how much was needed meanwhile, although push() and pop() record
// nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <sinew/lock.hpp>
#include <utility>

namespace sinew::detail {

/// What shrink() reports: how many values the ring holds, and whether it is still large.
struct RingUse {
  std::size_t size;
  bool is_large;
};
using ShrinkRing = RingUse (*)(void* ring, bool at_once) noexcept;

struct LargeRing;
/// Has `shrink(ring, at_once)` called now and then, under `lock`. Null if there is no memory.
[[nodiscard]] LargeRing* watch_large_ring(Lock& lock, void* ring, ShrinkRing shrink) noexcept;
void forget_large_ring(LargeRing* entry) noexcept;
/// For a block that is about to be freed, whose pages the allocator might otherwise keep.
void discard_pages(void* memory, std::size_t bytes) noexcept;

template <class T>
class Ring {
 public:
  explicit Ring(std::size_t room)
      : begin_(room > 0 ? std::allocator<T>().allocate(room) : nullptr),
        end_(begin_ + room),
        room_(room) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() {
    if (entry_ != nullptr) forget_large_ring(entry_);
    while (size_ > 0) pop();
    if (begin_ != nullptr) std::allocator<T>().deallocate(begin_, capacity());
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  /// How many it can hold before grow() must be called.
  [[nodiscard]] std::size_t room() const noexcept { return room_; }
  T& front() noexcept { return *head_; }

  /// There must be room.
  void push(T&& value) {
    std::construct_at(tail_, std::move(value));
    tail_ = step(tail_);
    ++size_;
  }

  void pop() noexcept {
    std::destroy_at(head_);
    head_ = step(head_);
    --size_;
  }

  /// Makes room for more. `lock` guards this ring and outlives it.
  [[gnu::noinline]] void grow(Lock& lock) SINEW_REQUIRES(lock) {
    const std::size_t wanted = std::max(room_ * 2, kLeastRoom);
    if (room_ < capacity()) {
      room_ = std::min(wanted, capacity());
      return;
    }
    Ring larger(wanted);
    for (T* item = head_; larger.size_ < size_; item = step(item)) larger.push(std::move(*item));
    swap_buffers(larger);
    larger.clear();
    if (is_large() && entry_ == nullptr) entry_ = watch_large_ring(lock, this, shrink);
  }

 private:
  /// Skips the first few doublings, which would each allocate very little.
  static constexpr std::size_t kLeastRoom = 16;
  /// A quarter of a task's default stack. A smaller buffer is kept for good.
  static constexpr std::size_t kLargeBytes = 64 << 10;

  /// Frees a large, empty buffer if at most a quarter of it was needed lately, or `at_once`.
  static RingUse shrink(void* ring, bool at_once) noexcept {
    Ring& self = *static_cast<Ring*>(ring);
    if (self.is_large() && self.size_ == 0 && (at_once || self.room_ <= self.capacity() / 4)) {
      Ring old(0);
      self.swap_buffers(old);
      old.clear();
    }
    self.room_ = self.size_;
    return {.size = self.size_, .is_large = self.is_large()};
  }

  [[nodiscard]] std::size_t capacity() const noexcept {
    return static_cast<std::size_t>(end_ - begin_);
  }
  [[nodiscard]] bool is_large() const noexcept { return capacity() * sizeof(T) > kLargeBytes; }
  T* step(T* item) const noexcept { return item + 1 == end_ ? begin_ : item + 1; }

  /// Empties a buffer that has been replaced, and gives a large one's pages back to the system.
  void clear() noexcept {
    while (size_ > 0) pop();
    if (is_large()) discard_pages(static_cast<void*>(begin_), capacity() * sizeof(T));
  }

  /// The two must hold equally many.
  void swap_buffers(Ring& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(head_, other.head_);
    std::swap(tail_, other.tail_);
    std::swap(room_, other.room_);
  }

  T* begin_;
  T* end_;
  T* head_ = begin_;
  T* tail_ = begin_;
  std::size_t size_ = 0;
  std::size_t room_;
  /// Its place in the reclaimer's list, once it has been large.
  LargeRing* entry_ = nullptr;
};

}  // namespace sinew::detail
