#include "task/chunks.hpp"

#include <pthread.h>

#include <array>
#include <mutex>

#include "task/blocks.hpp"

namespace sinew::detail {
namespace {

/// Also its alignment, by which a block finds its chunk. Only the part in use takes memory.
constexpr std::size_t kChunkBytes = std::size_t{sizeof(void*) == 8 ? 1024 : 128} << 10;

struct HasRoom;

struct alignas(kBlockAlignment) Chunk : Link<HasRoom> {
  FreeBlock* returned = nullptr;
  std::size_t carved_bytes = sizeof(Chunk);
  std::size_t in_use = 0;

  [[nodiscard]] bool is_full(std::size_t block_bytes) const noexcept {
    return returned == nullptr && carved_bytes + block_bytes > kChunkBytes;
  }
};

struct Chunks {
  Chunks() {
    pthread_atfork([] { instance().mutex.lock(); }, [] { instance().mutex.unlock(); },
                   [] { instance().mutex.unlock(); });
  }

  /// Never destroyed, because a handle may be dropped by a static destructor.
  static Chunks& instance() {
    static Chunks& chunks = *new Chunks;
    return chunks;
  }

  std::mutex mutex;
  std::array<List<Chunk, HasRoom>, kSizeClasses> with_room;
};

}  // namespace

void* carve_block(std::uint8_t size_class) {
  const std::size_t bytes = kSmallestBlock << size_class;
  const std::lock_guard lock(Chunks::instance().mutex);
  List<Chunk, HasRoom>& chunks = Chunks::instance().with_room[size_class];
  if (chunks.empty()) {
    chunks.push_front(*new (::operator new(kChunkBytes, std::align_val_t{kChunkBytes})) Chunk);
  }
  Chunk& chunk = chunks.front();
  void* block = nullptr;
  if (chunk.returned != nullptr) {
    block = std::exchange(chunk.returned, chunk.returned->next)->reuse(size_class);
  } else {
    block = reinterpret_cast<std::byte*>(&chunk) + chunk.carved_bytes;
    chunk.carved_bytes += bytes;
  }
  ++chunk.in_use;
  if (chunk.is_full(bytes)) chunks.pop_front();
  return block;
}

void return_block(void* block, std::uint8_t size_class) noexcept {
  auto* const bytes = static_cast<std::byte*>(block);
  auto& chunk =
      *reinterpret_cast<Chunk*>(bytes - reinterpret_cast<std::uintptr_t>(block) % kChunkBytes);
  const std::lock_guard lock(Chunks::instance().mutex);
  if (chunk.is_full(kSmallestBlock << size_class)) {
    Chunks::instance().with_room[size_class].push_back(chunk);
  }
  chunk.returned = FreeBlock::make(block, chunk.returned, size_class);
  if (--chunk.in_use > 0) return;
  chunk.unlink();
  ::operator delete(&chunk, std::align_val_t{kChunkBytes});
}

}  // namespace sinew::detail
