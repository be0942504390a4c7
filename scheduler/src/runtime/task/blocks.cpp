#include "runtime/task/blocks.hpp"

#include <pthread.h>

#include <sinew/coro/lasting.hpp>

#include "platform/cross_thread_queue.hpp"
#include "runtime/processor/processor.hpp"
#include "runtime/task/chunks.hpp"

namespace sinew::detail {
namespace {

/// The most that the shared queue keeps of each size class. That is about 100,000 of the smallest
/// blocks.
constexpr std::size_t kSharedBytes = std::size_t{sizeof(void*) == 8 ? 32 : 2} << 20;
/// The limit while there are many chunks: just enough for processors to pass blocks to each other.
/// See has_many_chunks().
constexpr std::size_t kSharedBytesAmongMany = kSharedBytes / 64;
/// The most that a processor's spare chains of one size class grow to: some 3,000 of the smallest
/// blocks.
constexpr std::size_t kSpareBytes = kSharedBytes / 32;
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

/// The shared queue of one size class, and how many blocks it holds. It is made when it is first
/// needed, and never destroyed, because a handle may be dropped by a static destructor.
struct SharedQueue {
  CrossThreadQueue<FreeBlock*> chains;
  std::atomic<std::size_t> blocks{0};
  /// The next of those that forks have left behind.
  SharedQueue* older = nullptr;
};
constinit std::array<std::atomic<SharedQueue*>, kSizeClasses> shared_queues{};

/// The child of a fork starts with new shared queues, since a thread that it lacks may have been in
/// the middle of using the old ones.
void leave_queues_to_parent() noexcept {
  static SharedQueue* parents = nullptr;  // where leak checkers can reach them
  for (std::atomic<SharedQueue*>& queue : shared_queues) {
    if (SharedQueue* const left = queue.exchange(nullptr))
      left->older = std::exchange(parents, left);
  }
}

[[gnu::constructor(coro::kLoadFirst)]] void prepare_blocks_for_forks() {
  pthread_atfork(nullptr, nullptr, leave_queues_to_parent);
}

/// Null if there is no memory for it.
SharedQueue* shared(std::uint8_t size_class) noexcept try {
  std::atomic<SharedQueue*>& queue = shared_queues[size_class];
  if (SharedQueue* none = nullptr; queue == nullptr) {
    auto* const made = new SharedQueue;
    if (!queue.compare_exchange_strong(none, made)) delete made;
  }
  return queue;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void share(FreeBlock* chain, std::uint8_t size_class) noexcept {
  if (chain == nullptr) return;
  if (SharedQueue* const queue = shared(size_class)) {
    const std::size_t length = chain->length;
    const std::size_t limit = (has_many_chunks(size_class) ? kSharedBytesAmongMany : kSharedBytes) /
                              block_size(size_class);
    if (queue->blocks.fetch_add(length) < limit && queue->chains.push(chain)) return;
    queue->blocks -= length;
  }
  delete_chain(chain, size_class);
}

FreeBlock* take_shared(std::uint8_t size_class) noexcept {
  SharedQueue* const queue = shared(size_class);
  FreeBlock* chain = nullptr;
  if (queue == nullptr || !queue->chains.pop_any(chain)) return nullptr;
  queue->blocks -= chain->length;
  return chain;
}

[[gnu::noinline]] void* allocate_uncached(std::uint8_t size_class, std::size_t bytes) {
  if (size_class == kSizeClasses) return allocate_fresh(size_class, bytes);
  return BlockCache::allocate_uncached(size_class);
}

[[gnu::noinline]] void free_uncached(void* block, std::uint8_t size_class) noexcept {
  if (size_class == kSizeClasses) return delete_block(block, size_class);
  share(FreeBlock::make(block, nullptr, size_class), size_class);
}

}  // namespace

void* BlockCache::allocate_uncached(std::uint8_t size_class) {
  FreeBlock& block = obtain_chain(size_class);
  share(block.next, size_class);
  return block.reuse(size_class);
}

void* BlockCache::allocate_from_next_chain(std::uint8_t size_class) {
  FreeList& list = free_lists_[size_class];
  const std::size_t chain_bytes = chain_length(size_class) * block_size(size_class);
  if (list.spare == nullptr && (list.most_spares + 1) * chain_bytes <= kSpareBytes) {
    ++list.most_spares;
  }
  FreeBlock& first = list.spare != nullptr ? *list.take_spare() : obtain_chain(size_class);
  list.active = first.next;
  return first.reuse(size_class);
}

FreeBlock& BlockCache::obtain_chain(std::uint8_t size_class) {
  if (FreeBlock* const chain = take_shared(size_class)) return *chain;
  void* const fresh = allocate_fresh(size_class, block_size(size_class));
  return *FreeBlock::make(fresh, nullptr, size_class);
}

void BlockCache::set_aside(std::uint8_t size_class) noexcept {
  FreeList& list = free_lists_[size_class];
  if (list.spare_count == list.most_spares) share(list.take_spare(), size_class);
  list.active->next_spare = list.spare;
  list.spare = std::exchange(list.active, nullptr);
  ++list.spare_count;
}

void BlockCache::shrink() noexcept {
  for (std::uint8_t size_class = 0; size_class < kSizeClasses; ++size_class) {
    FreeList& list = free_lists_[size_class];
    list.most_spares = 1;
    while (list.spare_count > 1) share(list.take_spare(), size_class);
  }
}

void BlockCache::flush() noexcept {
  for (std::uint8_t size_class = 0; size_class < kSizeClasses; ++size_class) {
    FreeList& list = free_lists_[size_class];
    share(std::exchange(list.active, nullptr), size_class);
    while (list.spare != nullptr) share(list.take_spare(), size_class);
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
    if (shared_queues[size_class] == nullptr) continue;
    while (FreeBlock* const chain = take_shared(size_class)) delete_chain(chain, size_class);
  }
}

}  // namespace sinew::detail
