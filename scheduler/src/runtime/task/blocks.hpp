// Recycles *blocks*, the pieces of memory that hold task records and coroutine frames. Free ones
// are linked into *chains*.
//
// Each processor has a cache that only its thread touches. Full chains overflow to a bounded queue
// that the process shares, from which other processors and plain threads take them. Without that
// queue the `spawn` benchmark is 2.2 times slower.
#pragma once

#include <array>
#include <sinew/detail/task_record.hpp>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace sinew::detail {

struct FreeBlock {
  FreeBlock* next;
  std::size_t length;  // of the chain from here on
  /// In the head of a cache's spare chain, the next such. Otherwise it has no value.
  FreeBlock* next_spare;

  /// Puts a block at the head of a chain. ASan reports any use of it from then until reuse().
  static FreeBlock* make(void* block, FreeBlock* next, [[maybe_unused]] std::uint8_t size_class) {
    auto* const made = new (block) FreeBlock;
    made->next = next;
    made->length = next != nullptr ? next->length + 1 : 1;
#ifdef __SANITIZE_ADDRESS__
    __asan_poison_memory_region(made + 1, block_size(size_class) - sizeof(FreeBlock));
#endif
    return made;
  }
  void* reuse([[maybe_unused]] std::uint8_t size_class) noexcept {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(this, block_size(size_class));
#endif
    return this;
  }
};

class BlockCache {
 public:
  BlockCache() noexcept = default;
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache() { flush(); }

  void* allocate(std::uint8_t size_class) {
    FreeBlock*& active = free_lists_[size_class].active;
    if (active == nullptr) [[unlikely]] {
      return allocate_from_next_chain(size_class);
    }
    return std::exchange(active, active->next)->reuse(size_class);
  }

  void free(void* block, std::uint8_t size_class) noexcept {
    FreeBlock*& active = free_lists_[size_class].active;
    active = FreeBlock::make(block, active, size_class);
    if (active->length >= chain_length(size_class)) [[unlikely]] {
      set_aside(size_class);
    }
  }

  /// Passes all but one spare chain of each size class on to the shared queue.
  void shrink() noexcept;
  /// Passes everything on.
  void flush() noexcept;
  /// allocate(), for a thread that has no cache.
  static void* allocate_uncached(std::uint8_t size_class);

 private:
  /// Blocks go to and from the shared queue so many at a time, which makes its cost small beside
  /// that of the tasks. Chains of the largest blocks are shorter, to keep the caches small.
  static constexpr std::size_t chain_length(std::uint8_t size_class) noexcept {
    return block_size(size_class) <= (16 << 10) ? 128 : 8;
  }

  /// The free blocks of one size class. With a spare chain, a count that hovers around its length
  /// does not use the shared queue at every step. Each time that the list runs out, it may keep
  /// one more chain, so a processor keeps the blocks of a large batch of its own tasks, and not
  /// those that it only frees. Without that, `spawn` on 64 processors writes 0.3 shared cache lines
  /// for each task.
  struct FreeList {
    FreeBlock* active = nullptr;
    FreeBlock* spare = nullptr;
    std::uint32_t spare_count = 0;
    std::uint32_t most_spares = 1;

    FreeBlock* take_spare() noexcept {
      --spare_count;
      return std::exchange(spare, spare->next_spare);
    }
  };

  static FreeBlock& obtain_chain(std::uint8_t size_class);
  [[gnu::noinline]] void* allocate_from_next_chain(std::uint8_t size_class);
  void set_aside(std::uint8_t size_class) noexcept;

  std::array<FreeList, kSizeClasses> free_lists_;
};

/// How many blocks are in use or in a cache.
[[nodiscard]] std::size_t blocks_allocated() noexcept;
/// Frees the blocks in the shared queue.
void trim_blocks() noexcept;

}  // namespace sinew::detail
