// Fixed blocks in a buffer that the user supplies.
#pragma once

#include <cstddef>
#include <sinew/wait_queue.hpp>
#include <span>

namespace sinew {

/// Hands out equal blocks in constant time, and calls no allocator. When none is left a task can
/// wait for one; waiters are served by priority, and then in order. Any thread may use it.
class Slab {
 public:
  /// Blocks are aligned like malloc's, and a little of the buffer records which are in use;
  /// buffer_size() accounts for both. Throws UsageError if the buffer holds no block.
  Slab(std::span<std::byte> buffer, std::size_t block_size);

  /// The size of a buffer, of any alignment, that holds `count` blocks.
  static constexpr std::size_t buffer_size(std::size_t block_size, std::size_t count) noexcept {
    return kAlignment - 1 + count * (stride_for(block_size) + 1);
  }

  class [[nodiscard]] Allocating final : public QueuedOperation {
   public:
    explicit Allocating(Slab& slab) noexcept
        : QueuedOperation(slab.lock_, slab.waiters_), slab_(&slab) {}
    bool attempt() override { return (block_ = slab_->try_allocate()) != nullptr; }
    bool enlist() noexcept override {
      return enlist_unless([this]()
                               SINEW_REQUIRES(slab_->lock_) { return slab_->free_ != nullptr; });
    }
    [[nodiscard]] void* result() const noexcept { return block_; }
    Awaited awaited() const noexcept override {
      return {.action = "for a block of slab", .object = slab_};
    }

   private:
    friend Slab;
    Slab* slab_;
    void* block_ = nullptr;
  };

  /// Waits for a block.
  [[nodiscard]] void* allocate() { return wait(allocating()); }
  Allocating allocating() noexcept { return Allocating(*this); }
  /// Null if none is free.
  [[nodiscard]] void* try_allocate() noexcept;
  /// Throws UsageError for anything but a block of this slab that is in use.
  void deallocate(void* block);

  [[nodiscard]] std::size_t capacity() const noexcept { return in_use_.size(); }
  [[nodiscard]] std::size_t available() const noexcept;

 private:
  struct FreeBlock {
    FreeBlock* next;
    std::size_t index;
  };

  static constexpr std::size_t kAlignment = alignof(std::max_align_t);
  static_assert(sizeof(FreeBlock) <= kAlignment);

  static constexpr std::size_t stride_for(std::size_t block_size) noexcept {
    return (block_size + kAlignment - 1) / kAlignment * kAlignment;
  }

  void add_free(std::size_t index) noexcept SINEW_REQUIRES(lock_);

  mutable Lock lock_;
  WaitQueue waiters_ SINEW_GUARDED_BY(lock_);
  FreeBlock* free_ SINEW_GUARDED_BY(lock_) = nullptr;
  std::size_t available_ SINEW_GUARDED_BY(lock_) = 0;
  /// The size of a block, rounded up to the alignment.
  std::size_t stride_;
  std::byte* blocks_;
  /// A byte for each block, by which deallocate() finds a double free.
  std::span<std::byte> in_use_;
};

}  // namespace sinew
