#include "runtime/task/chunks.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <sinew/coro/lasting.hpp>

#include "platform/blocking_mutex.hpp"
#include "runtime/task/blocks.hpp"

namespace sinew::detail {
namespace {

/// The size of a chunk, and also its alignment, by which a block finds its chunk. Only the part in
/// use takes memory.
constexpr std::size_t kChunkBytes = std::size_t{sizeof(void*) == 8 ? 1024 : 128} << 10;

/// How many heavy chunks of one size class count as many: half as much again as the shared queue of
/// blocks keeps.
constexpr std::size_t kManyChunks = sizeof(void*) == 8 ? 48 : 24;

struct HasRoom;

/// A chunk's header, which is at the start of its memory. The blocks follow.
class alignas(kBlockAlignment) Chunk : public Link<HasRoom> {
 public:
  explicit Chunk(std::uint8_t size_class) noexcept : block_bytes_(block_size(size_class)) {}

  [[nodiscard]] std::size_t in_use() const noexcept { return in_use_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

  /// Takes the lowest free block, so that as few pages as possible are touched.
  void* take() noexcept {
    while (taken_[first_with_room_] == ~Word{0}) ++first_with_room_;
    Word& word = taken_[first_with_room_];
    const auto bit = static_cast<std::size_t>(std::countr_one(word));
    word |= Word{1} << bit;
    ++in_use_;
    return block(first_with_room_ * kWordBits + bit);
  }

  void give_back(void* taken) noexcept {
    const auto index =
        static_cast<std::size_t>(static_cast<std::byte*>(taken) - block(0)) / block_bytes_;
    taken_[index / kWordBits] &= ~(Word{1} << index % kWordBits);
    first_with_room_ = std::min(first_with_room_, index / kWordBits);
    --in_use_;
  }

  /// Returns to the system each page that lies wholly in free blocks.
  void shed_free_pages() noexcept {
    const auto page = static_cast<std::size_t>(getpagesize());
    auto* const base = reinterpret_cast<std::byte*>(this);
    for (std::size_t first = 0, end = 0; first < capacity_; first = ++end) {
      while (end < capacity_ && (taken_[end / kWordBits] >> end % kWordBits & 1) == 0) ++end;
      const auto from = (static_cast<std::size_t>(block(first) - base) + page - 1) / page * page;
      const auto to = static_cast<std::size_t>(block(end) - base) / page * page;
      if (from < to) madvise(base + from, to - from, MADV_DONTNEED);
    }
  }

  /// A chunk is *heavy* if it has been half full since it last returned its free pages.
  bool is_heavy = false;

 private:
  using Word = std::uint64_t;
  static constexpr std::size_t kWordBits = 64;

  std::byte* block(std::size_t index) noexcept {
    return reinterpret_cast<std::byte*>(this + 1) + index * block_bytes_;
  }

  std::size_t block_bytes_;
  std::size_t capacity_ = (kChunkBytes - sizeof(Chunk)) / block_bytes_;
  std::size_t in_use_ = 0;
  /// No word of `taken_` before this one has a free block.
  std::size_t first_with_room_ = 0;
  /// A bit for each block, set while it is in use.
  std::array<Word, kChunkBytes / kSmallestTightBlock / kWordBits + 1> taken_{};
};

constinit std::array<std::atomic<std::size_t>, kSizeClasses> heavy_chunks{};

struct Chunks {
  Chunks() noexcept;

  BlockingMutex mutex;
  std::array<List<Chunk, HasRoom>, kSizeClasses> with_room;
};

[[gnu::init_priority(coro::kLoadFirst)]] coro::NoDestructor<Chunks> all_chunks;

Chunks::Chunks() noexcept {
  const auto unlock = [] { all_chunks->mutex.unlock(); };
  pthread_atfork([] { all_chunks->mutex.lock(); }, unlock, unlock);
}

}  // namespace

void* carve_block(std::uint8_t size_class) {
  const std::lock_guard lock(all_chunks->mutex);
  List<Chunk, HasRoom>& chunks = all_chunks->with_room[size_class];
  if (chunks.empty()) {
    void* const memory = ::operator new(kChunkBytes, std::align_val_t{kChunkBytes});
    chunks.push_front(*new (memory) Chunk(size_class));
  }
  Chunk& chunk = chunks.front();
  void* const block = static_cast<FreeBlock*>(chunk.take())->reuse(size_class);
  if (chunk.in_use() == chunk.capacity() / 2 && !std::exchange(chunk.is_heavy, true)) {
    ++heavy_chunks[size_class];
  }
  if (chunk.in_use() == chunk.capacity()) chunks.pop_front();
  return block;
}

void return_block(void* block, std::uint8_t size_class) noexcept {
  /// A chunk with no more than one block in so many in use holds mostly pages that are free.
  constexpr std::size_t kSparse = 100;
  auto* const bytes = static_cast<std::byte*>(block);
  auto& chunk =
      *reinterpret_cast<Chunk*>(bytes - reinterpret_cast<std::uintptr_t>(block) % kChunkBytes);
  const std::lock_guard lock(all_chunks->mutex);
  if (chunk.in_use() == chunk.capacity()) all_chunks->with_room[size_class].push_back(chunk);
  chunk.give_back(FreeBlock::make(block, nullptr, size_class));
  if (chunk.in_use() == 0) {
    if (chunk.is_heavy) --heavy_chunks[size_class];
    chunk.unlink();
    ::operator delete(&chunk, std::align_val_t{kChunkBytes});
  } else if (chunk.is_heavy && chunk.in_use() * kSparse <= chunk.capacity() &&
             has_many_chunks(size_class)) {
    chunk.shed_free_pages();
    chunk.is_heavy = false;
    --heavy_chunks[size_class];
  }
}

bool has_many_chunks(std::uint8_t size_class) noexcept {
  return heavy_chunks[size_class].load(std::memory_order_relaxed) > kManyChunks;
}

}  // namespace sinew::detail
