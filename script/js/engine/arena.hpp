// The allocator of one engine. It owns all of the engine's memory, so that the engine can be freed
// at once, in whatever state it is.
//
// QuickJS does not survive the failure of every allocation, so the allocations that it makes for
// itself never fail. Past the program's memory quota they still succeed, and the arena's owner is
// told to end the program. If they reach the *hard limit*, well above the quota, before that
// happens, the owner abandons the engine.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "api/memory_quota.hpp"
#include "js/engine/quickjs.hpp"

namespace sinew::js {

/// Small blocks are cut from chunks, and reused through a free list for each size. Large blocks
/// come straight from malloc. Only one task at a time may use an arena.
class Arena {
 public:
  enum class Excess : std::uint8_t { over_quota, over_hard_limit };
  /// Is called in the middle of an allocation, which goes ahead if the handler returns. The handler
  /// may jump out of the engine instead.
  using ExcessHandler = std::function<void(Excess)>;

  Arena(std::shared_ptr<api::MemoryQuota> quota, ExcessHandler on_excess) noexcept
      : charged_(std::move(quota)), on_excess_(std::move(on_excess)) {}
  ~Arena();

  /// Makes the one runtime that allocates from this arena. Null if there is no memory for it.
  [[nodiscard]] JSRuntime* new_runtime() noexcept;

  [[nodiscard]] bool can_grow_by(std::size_t size) const noexcept;
  [[nodiscard]] const std::shared_ptr<api::MemoryQuota>& quota() const noexcept {
    return charged_.quota();
  }

 private:
#ifdef SINEW_QUICKJS_NG
  /// QuickJS has its allocator keep these totals. quickjs-ng keeps its own, and reads none of them.
  struct JSMallocState {
    void* opaque;
    std::size_t malloc_count = 0;
    std::size_t malloc_size = 0;
  } state_{this};
#endif

  /// The word just before each block, which holds the block's usable size. It also gives blocks the
  /// alignment that QuickJS needs.
  using Header = std::uint64_t;

  /// The start of each *region*: a chunk or a large block that was taken from malloc. Regions form
  /// a circular list, so that the destructor can free them all.
  struct alignas(Header) Region {
    Region* previous;
    Region* next;
    std::size_t size = 0;
  };

  /// Objects, shapes and most strings are smaller than this.
  static constexpr std::size_t kLargestSmall = 512;
  /// Small enough that a fresh engine fills several chunks. At most one is partly unused.
  static constexpr std::size_t kChunkSize = std::size_t{16} << 10;

  static void* allocate(JSMallocState* state, std::size_t size) noexcept;
  static void release(JSMallocState* state, void* block) noexcept;
  static void* resize(JSMallocState* state, void* block, std::size_t size) noexcept;
  static std::size_t size_of(const void* block) noexcept;

  /// Whether the engines may take so much more from malloc, allowing for their free lists.
  [[nodiscard]] bool can_hold(std::size_t more) const noexcept;
  [[nodiscard]] std::size_t hard_limit() const noexcept;
  /// Calls the handler about an allocation of `more` bytes that does not fit in the quota.
  void report_excess(std::size_t more) const noexcept;
  /// Checks `more` bytes against the quota, and returns the block from `take(arena)`.
  template <class Take>
  static void* charge_and_take(const JSMallocState& state, std::size_t more, Take take) noexcept;
  /// Like malloc and realloc, for a rounded size. They give null only if the system does.
  [[gnu::always_inline]] inline void* take(JSMallocState& state, std::size_t size) noexcept;
  void* reallocate(JSMallocState& state, void* block, std::size_t size) noexcept;
  void* take_small(std::size_t size) noexcept;
  /// Like realloc, for a region's contents.
  void* resize_region(void* memory, std::size_t size) noexcept;
  void free_region(void* memory) noexcept;

  api::MemoryCharge charged_;
  ExcessHandler on_excess_;
  Region regions_{&regions_, &regions_};
  std::byte* unused_ = nullptr;  // the rest of the newest chunk
  std::size_t unused_size_ = 0;
  /// The heads of the free lists, by size. A free block's first word points to the next block.
  std::array<void*, kLargestSmall / sizeof(Header) + 1> free_{};
};

}  // namespace sinew::js
