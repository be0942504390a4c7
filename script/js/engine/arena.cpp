#include "js/engine/arena.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "js/engine/preemption.hpp"

namespace sinew::js {
namespace {

constexpr std::size_t kGrain = sizeof(std::uint64_t);

/// A freed block serves only its own size and engine. At the limit, one part in this of what the
/// engines hold may be such blocks.
constexpr std::size_t kMostWaste = 5;
/// The ceiling is half as much again as the allowance, since arrays grow by halves, and this more.
/// It lets nearly every program reach its next call or interrupt, where its line is known.
constexpr std::size_t kLeastOverdraft = std::size_t{1} << 20;

std::size_t rounded(std::size_t size) { return std::max(kGrain, (size + kGrain - 1) & -kGrain); }

/// Writes a header, and returns the block behind it.
void* label(void* memory, std::size_t size) {
  auto* const header = static_cast<std::uint64_t*>(memory);
  *header = size;
  return header + 1;
}

}  // namespace

const JSMallocFunctions Arena::kFunctions{allocate, release, resize, size_of};

Arena::~Arena() {
  for (Piece* piece = pieces_.next; piece != &pieces_;) {
    allowance()->held -= piece->size;
    std::free(std::exchange(piece, piece->next));
  }
}

bool Arena::can_grow_by(std::size_t size) const noexcept {
  return share_.has_room(size) && can_hold(size);
}

bool Arena::can_hold(std::size_t more) const noexcept {
  const std::size_t held = allowance()->held + more;
  return held - held / kMostWaste <= allowance()->limit;
}

std::size_t Arena::ceiling() const noexcept {
  const std::size_t limit = std::min(allowance()->limit, SIZE_MAX / 2);
  return limit + limit / 2 + kLeastOverdraft;
}

void Arena::raise_alarm(std::size_t more) const noexcept {
  const std::size_t taken = std::min(std::max(allowance()->used, allowance()->held), ceiling());
  alarm_(more > ceiling() - taken ? Excess::over_ceiling : Excess::over_allowance);
}

// The engine's own tables grow in steps, so only a program can ask for more than the ceiling at
// once, as the size of a buffer or a string. It gets an error that it can catch.
void* Arena::allocate(JSMallocState* state, std::size_t size) noexcept {
  if (size > kLargestSmall && size > static_cast<Arena*>(state->opaque)->ceiling()) return nullptr;
  return supply(*state, size, [&](Arena& arena) { return arena.take(*state, rounded(size)); });
}

void Arena::release(JSMallocState* state, void* block) noexcept {
  if (block == nullptr) return;
  const Inside ours(nullptr);
  Arena& arena = *static_cast<Arena*>(state->opaque);
  const std::size_t size = size_of(block);
  --state->malloc_count;
  state->malloc_size -= kGrain + size;
  arena.share_.shrink(kGrain + size);
  if (size > kLargestSmall) return arena.free_piece(static_cast<Header*>(block) - 1);
  *static_cast<void**>(block) = std::exchange(arena.free_[size / kGrain], block);
}

void* Arena::resize(JSMallocState* state, void* block, std::size_t size) noexcept {
  if (size == 0) {
    release(state, block);
    return nullptr;
  }
  const std::size_t more = size - std::min(size, size_of(block));
  return supply(*state, more, [&](Arena& arena) {
    return size <= arena.ceiling() ? arena.retake(*state, block, rounded(size)) : nullptr;
  });
}

// The alarm is raised while the engine still counts as having control, so that it may jump out.
template <class Take>
void* Arena::supply(const JSMallocState& state, std::size_t more, Take take) noexcept {
  Arena& arena = *static_cast<Arena*>(state.opaque);
  const bool may_need_malloc = more > kLargestSmall || arena.unused_size_ < kGrain + kLargestSmall;
  if (!arena.share_.has_room(more) || (may_need_malloc && !arena.can_hold(more))) {
    arena.raise_alarm(more);
  }
  void* block = nullptr;
  {
    const Inside ours(nullptr);
    block = take(arena);
  }
  if (block == nullptr) arena.raise_alarm(SIZE_MAX);  // the system itself has no more
  return block;
}

// The engine reads the state's totals to decide when to collect garbage.
inline void* Arena::take(JSMallocState& state, std::size_t size) noexcept {
  void* block = nullptr;
  if (size <= kLargestSmall) {
    block = take_small(size);
  } else if (void* const memory = resize_piece(nullptr, kGrain + size)) {
    block = label(memory, size);
  }
  if (block == nullptr) return nullptr;
  ++state.malloc_count;
  state.malloc_size += kGrain + size;
  share_.grow(kGrain + size);
  return block;
}

void* Arena::retake(JSMallocState& state, void* block, std::size_t size) noexcept {
  const std::size_t old_size = size_of(block);
  if (size == old_size) return block;
  if (std::min(size, old_size) > kLargestSmall) {
    void* const memory = resize_piece(static_cast<Header*>(block) - 1, kGrain + size);
    if (memory == nullptr) return nullptr;
    state.malloc_size += size - old_size;
    share_.shrink(old_size);
    share_.grow(size);
    return label(memory, size);
  }
  void* const moved = take(state, size);
  if (moved != nullptr && block != nullptr) {
    std::memcpy(moved, block, std::min(size, old_size));
    release(&state, block);
  }
  return moved;
}

std::size_t Arena::size_of(const void* block) noexcept {
  return block != nullptr ? static_cast<std::size_t>(static_cast<const Header*>(block)[-1]) : 0;
}

void* Arena::take_small(std::size_t size) noexcept {
  void*& first = free_[size / kGrain];
  if (first != nullptr) return std::exchange(first, *static_cast<void**>(first));
  if (unused_size_ < kGrain + size) {
    void* const chunk = resize_piece(nullptr, kChunkSize);
    if (chunk == nullptr) return nullptr;
    unused_ = static_cast<std::byte*>(chunk);
    unused_size_ = kChunkSize;
  }
  unused_size_ -= kGrain + size;
  return label(std::exchange(unused_, unused_ + kGrain + size), size);
}

void* Arena::resize_piece(void* memory, std::size_t size) noexcept {
  Piece* const old = memory != nullptr ? static_cast<Piece*>(memory) - 1 : nullptr;
  const Piece links = old != nullptr ? *old : Piece{&pieces_, pieces_.next};
  auto* const piece = static_cast<Piece*>(std::realloc(old, sizeof(Piece) + size));
  if (piece == nullptr) return nullptr;
  allowance()->held += size - links.size;
  *piece = {links.previous, links.next, size};
  links.previous->next = links.next->previous = piece;
  return piece + 1;
}

void Arena::free_piece(void* memory) noexcept {
  Piece* const piece = static_cast<Piece*>(memory) - 1;
  piece->previous->next = piece->next;
  piece->next->previous = piece->previous;
  allowance()->held -= piece->size;
  std::free(piece);
}

}  // namespace sinew::js
