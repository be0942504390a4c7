// Recycles the blocks that hold task records.
//
// Each processor has a cache that only its thread touches. Full chains overflow to a bounded queue
// that the process shares, from which other processors and plain threads take them.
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

  /// ASan reports any use of a block between these two.
  static FreeBlock* make(void* block, FreeBlock* next, [[maybe_unused]] std::uint8_t size_class) {
    auto* const made = new (block) FreeBlock{next, next != nullptr ? next->length + 1 : 1};
#ifdef __SANITIZE_ADDRESS__
    __asan_poison_memory_region(made + 1, (kSmallestBlock << size_class) - sizeof(FreeBlock));
#endif
    return made;
  }
  void* reuse([[maybe_unused]] std::uint8_t size_class) noexcept {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(this, kSmallestBlock << size_class);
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
    FreeBlock*& active = shelves_[size_class].active;
    FreeBlock& block = SINEW_RARELY(active == nullptr) ? next_chain(size_class) : *active;
    active = block.next;
    return block.reuse(size_class);
  }

  void free(void* block, std::uint8_t size_class) noexcept {
    FreeBlock*& active = shelves_[size_class].active;
    active = FreeBlock::make(block, active, size_class);
    if (active->length >= kChainLength) [[unlikely]] {
      set_aside(size_class);
    }
  }

  /// Passes everything on to the shared queue.
  void flush() noexcept;

 private:
  /// Makes the shared queue's cost small beside that of the tasks.
  static constexpr std::size_t kChainLength = 128;

  /// The spare chain stops a count that hovers at the limit from reaching the shared queue.
  struct Shelf {
    FreeBlock* active = nullptr;
    FreeBlock* spare = nullptr;
  };

  FreeBlock& next_chain(std::uint8_t size_class);
  void set_aside(std::uint8_t size_class) noexcept;

  std::array<Shelf, kSizeClasses> shelves_;
};

/// How many blocks are in use or in a cache.
[[nodiscard]] std::size_t blocks_allocated() noexcept;
/// Frees those in the shared queue.
void trim_blocks() noexcept;

}  // namespace sinew::detail
