#include "runtime/task/blocks.hpp"

#include <pthread.h>

#include <sinew/coro/lasting.hpp>

#include "platform/cross_thread_queue.hpp"
#include "runtime/processor/processor.hpp"
#include "runtime/task/chunks.hpp"

namespace sinew::detail {
namespace {

/// For each size. Of the smallest it is about 100,000 tasks.
constexpr std::size_t kSharedBytes = std::size_t{sizeof(void*) == 8 ? 32 : 2} << 20;
/// The same while there are many chunks: just enough for processors to pass blocks to each other.
constexpr std::size_t kSharedBytesAmongMany = kSharedBytes / 64;
constexpr std::align_val_t kAlignment{kBlockAlignment};

std::atomic<std::size_t> allocated{0};

void* allocate_fresh(std::uint8_t size_class, std::size_t bytes) {
  void* const block =
      size_class < kSizeClasses ? carve_block(size_class) : ::operator new(bytes, kAlignment);
  allocated.fetch_add(1, std::memory_order_relaxed);
  return block;
}

void delete_block(void* block, std::uint8_t size_class) noexcept {
  allocated.fetch_sub(1, std::memory_order_relaxed);
  if (size_class < kSizeClasses) return return_block(block, size_class);
  ::operator delete(block, kAlignment);
}

void delete_chain(FreeBlock* chain, std::uint8_t size_class) noexcept {
  while (chain != nullptr) delete_block(std::exchange(chain, chain->next), size_class);
}

struct SharedShelf {
  CrossThreadQueue<FreeBlock*> chains;
  std::atomic<std::size_t> blocks{0};
};

/// Never destroyed, because a handle may be dropped by a static destructor.
struct SharedShelves {
  std::array<SharedShelf, kSizeClasses> each;
  SharedShelves* grandparents = nullptr;
};
constinit std::atomic<SharedShelves*> shared_shelves{nullptr};

/// The child of a fork starts afresh, as a thread that is gone may have been using the shelves.
void leave_shelves_to_parent() noexcept {
  static SharedShelves* parents = nullptr;  // where leak checkers can reach them
  if (SharedShelves* const left = shared_shelves.exchange(nullptr)) {
    left->grandparents = std::exchange(parents, left);
  }
}

[[gnu::constructor(coro::kLoadFirst)]] void prepare_shelves_for_forks() {
  pthread_atfork(nullptr, nullptr, leave_shelves_to_parent);
}

[[gnu::cold]] bool make_shared_shelves() noexcept try {
  auto* const made = new SharedShelves;
  SharedShelves* none = nullptr;
  if (!shared_shelves.compare_exchange_strong(none, made)) delete made;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

/// Null if there is no memory for it.
SharedShelf* shared(std::uint8_t size_class) noexcept {
  if (shared_shelves == nullptr && !make_shared_shelves()) return nullptr;
  return &shared_shelves.load()->each[size_class];
}

void share(FreeBlock* chain, std::uint8_t size_class) noexcept {
  if (chain == nullptr) return;
  if (SharedShelf* const shelf = shared(size_class)) {
    const std::size_t length = chain->length;
    const std::size_t limit = (has_many_chunks(size_class) ? kSharedBytesAmongMany : kSharedBytes) /
                              (kSmallestBlock << size_class);
    if (shelf->blocks.fetch_add(length) < limit && shelf->chains.push(chain)) return;
    shelf->blocks -= length;
  }
  delete_chain(chain, size_class);
}

FreeBlock* take_shared(std::uint8_t size_class) noexcept {
  SharedShelf* const shelf = shared(size_class);
  FreeBlock* chain = nullptr;
  if (shelf == nullptr || !shelf->chains.pop_any(chain)) return nullptr;
  shelf->blocks -= chain->length;
  return chain;
}

[[gnu::noinline]] void* allocate_uncached(std::uint8_t size_class, std::size_t bytes) {
  if (size_class == kSizeClasses) return allocate_fresh(size_class, bytes);
  BlockCache passing;
  return passing.allocate(size_class);
}

[[gnu::noinline]] void free_uncached(void* block, std::uint8_t size_class) noexcept {
  if (size_class == kSizeClasses) return delete_block(block, size_class);
  share(FreeBlock::make(block, nullptr, size_class), size_class);
}

}  // namespace

FreeBlock& BlockCache::next_chain(std::uint8_t size_class) {
  if (FreeBlock* const spare = std::exchange(shelves_[size_class].spare, nullptr)) return *spare;
  if (FreeBlock* const chain = take_shared(size_class)) return *chain;
  void* const fresh = allocate_fresh(size_class, kSmallestBlock << size_class);
  return *FreeBlock::make(fresh, nullptr, size_class);
}

void BlockCache::set_aside(std::uint8_t size_class) noexcept {
  Shelf& shelf = shelves_[size_class];
  share(std::exchange(shelf.spare, std::exchange(shelf.active, nullptr)), size_class);
}

void BlockCache::flush() noexcept {
  for (std::uint8_t size_class = 0; size_class < kSizeClasses; ++size_class) {
    share(std::exchange(shelves_[size_class].active, nullptr), size_class);
    share(std::exchange(shelves_[size_class].spare, nullptr), size_class);
  }
}

void* allocate_block(std::uint8_t size_class, std::size_t bytes) {
  Processor* const processor = this_processor();
  if (processor == nullptr || size_class == kSizeClasses) [[unlikely]] {
    return allocate_uncached(size_class, bytes);
  }
  return processor->blocks.allocate(size_class);
}

void free_block(void* block, std::uint8_t size_class) noexcept {
  Processor* const processor = this_processor();
  if (processor == nullptr || size_class == kSizeClasses) [[unlikely]] {
    return free_uncached(block, size_class);
  }
  processor->blocks.free(block, size_class);
}

std::size_t blocks_allocated() noexcept { return allocated; }

void trim_blocks() noexcept {
  for (std::uint8_t size_class = 0; size_class < kSizeClasses; ++size_class) {
    while (FreeBlock* const chain = take_shared(size_class)) delete_chain(chain, size_class);
  }
}

}  // namespace sinew::detail
