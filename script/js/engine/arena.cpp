// The allocation functions that QuickJS calls, and their accounting against the memory quota.
#include "js/engine/arena.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "js/engine/preemption.hpp"

namespace sinew::js {
namespace {

constexpr std::size_t kAlignment = sizeof(std::uint64_t);

/// A freed block can be reused only for its own size, in its own engine. At the quota, one part in
/// this many of what the engines hold may be such blocks.
constexpr std::size_t kMaxWasteDivisor = 5;
/// The hard limit is 1.5 times the quota, since arrays grow by half their size, plus this. That
/// lets nearly every program reach its next call or interrupt, where the error's line is known.
constexpr std::size_t kMinOverdraft = std::size_t{1} << 20;

std::size_t rounded(std::size_t size) {
  return std::max(kAlignment, (size + kAlignment - 1) & -kAlignment);
}

/// Writes a header, and returns the block behind it.
void* write_header(void* memory, std::size_t size) {
  auto* const header = static_cast<std::uint64_t*>(memory);
  *header = size;
  return header + 1;
}

}  // namespace

JSRuntime* Arena::new_runtime() noexcept {
#ifdef SINEW_QUICKJS_NG
  using State = JSMallocState*;
  static constexpr JSMallocFunctions kFunctions{
      [](void* state, std::size_t count, std::size_t size) {
        void* const block = allocate(static_cast<State>(state), count * size);  // it has checked
        return block != nullptr ? std::memset(block, 0, count * size) : nullptr;
      },
      [](void* state, std::size_t size) { return allocate(static_cast<State>(state), size); },
      [](void* state, void* block) { release(static_cast<State>(state), block); },
      [](void* state, void* block, std::size_t size) {
        return resize(static_cast<State>(state), block, size);
      },
      size_of};
  return JS_NewRuntime2(&kFunctions, &state_);
#else
  static constexpr JSMallocFunctions kFunctions{allocate, release, resize, size_of};
  return JS_NewRuntime2(&kFunctions, this);
#endif
}

Arena::~Arena() {
  for (Region* region = regions_.next; region != &regions_;) {
    quota()->held -= region->size;
    std::free(std::exchange(region, region->next));
  }
}

bool Arena::can_grow_by(std::size_t size) const noexcept {
  return charged_.has_room(size) && can_hold(size);
}

bool Arena::can_hold(std::size_t more) const noexcept {
  const std::size_t held = quota()->held + more;
  return held - held / kMaxWasteDivisor <= quota()->limit;
}

std::size_t Arena::hard_limit() const noexcept {
  const std::size_t limit = std::min(quota()->limit, SIZE_MAX / 2);
  return limit + limit / 2 + kMinOverdraft;
}

void Arena::report_excess(std::size_t more) const noexcept {
  const std::size_t taken = std::min(std::max(quota()->used, quota()->held), hard_limit());
  on_excess_(more > hard_limit() - taken ? Excess::over_hard_limit : Excess::over_quota);
}

// The engine's own tables grow in steps, so only the program can ask for more than the hard limit
// at once, as the size of a buffer or a string. That allocation fails, and the program gets an
// error that it can catch.
void* Arena::allocate(JSMallocState* state, std::size_t size) noexcept {
  if (size > kLargestSmall && size > static_cast<Arena*>(state->opaque)->hard_limit())
    return nullptr;
  return charge_and_take(*state, size,
                         [&](Arena& arena) { return arena.take(*state, rounded(size)); });
}

void Arena::release(JSMallocState* state, void* block) noexcept {
  if (block == nullptr) return;
  const RunningEngine in_host(nullptr);
  Arena& arena = *static_cast<Arena*>(state->opaque);
  const std::size_t size = size_of(block);
  --state->malloc_count;
  state->malloc_size -= kAlignment + size;
  arena.charged_.shrink(kAlignment + size);
  if (size > kLargestSmall) return arena.free_region(static_cast<Header*>(block) - 1);
  *static_cast<void**>(block) = std::exchange(arena.free_[size / kAlignment], block);
}

void* Arena::resize(JSMallocState* state, void* block, std::size_t size) noexcept {
  if (size == 0) {
    release(state, block);
    return nullptr;
  }
  const std::size_t more = size - std::min(size, size_of(block));
  return charge_and_take(*state, more, [&](Arena& arena) {
    return size <= arena.hard_limit() ? arena.reallocate(*state, block, rounded(size)) : nullptr;
  });
}

// The excess is reported while RunningEngine still names the engine, because only then may the
// handler jump out.
template <class Take>
void* Arena::charge_and_take(const JSMallocState& state, std::size_t more, Take take) noexcept {
  Arena& arena = *static_cast<Arena*>(state.opaque);
  const bool may_need_malloc =
      more > kLargestSmall || arena.unused_size_ < kAlignment + kLargestSmall;
  if (!arena.charged_.has_room(more) || (may_need_malloc && !arena.can_hold(more))) {
    arena.report_excess(more);
  }
  void* block = nullptr;
  {
    const RunningEngine in_host(nullptr);
    block = take(arena);
  }
  if (block == nullptr) arena.report_excess(SIZE_MAX);  // the system itself has no more
  return block;
}

// The engine reads the state's totals to decide when to collect garbage.
inline void* Arena::take(JSMallocState& state, std::size_t size) noexcept {
  void* block = nullptr;
  if (size <= kLargestSmall) {
    block = take_small(size);
  } else if (void* const memory = resize_region(nullptr, kAlignment + size)) {
    block = write_header(memory, size);
  }
  if (block == nullptr) return nullptr;
  ++state.malloc_count;
  state.malloc_size += kAlignment + size;
  charged_.grow(kAlignment + size);
  return block;
}

void* Arena::reallocate(JSMallocState& state, void* block, std::size_t size) noexcept {
  const std::size_t old_size = size_of(block);
  if (size == old_size) return block;
  if (std::min(size, old_size) > kLargestSmall) {
    void* const memory = resize_region(static_cast<Header*>(block) - 1, kAlignment + size);
    if (memory == nullptr) return nullptr;
    state.malloc_size += size - old_size;
    charged_.shrink(old_size);
    charged_.grow(size);
    return write_header(memory, size);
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
  void*& first = free_[size / kAlignment];
  if (first != nullptr) return std::exchange(first, *static_cast<void**>(first));
  if (unused_size_ < kAlignment + size) {
    void* const chunk = resize_region(nullptr, kChunkSize);
    if (chunk == nullptr) return nullptr;
    unused_ = static_cast<std::byte*>(chunk);
    unused_size_ = kChunkSize;
  }
  unused_size_ -= kAlignment + size;
  return write_header(std::exchange(unused_, unused_ + kAlignment + size), size);
}

void* Arena::resize_region(void* memory, std::size_t size) noexcept {
  Region* const old = memory != nullptr ? static_cast<Region*>(memory) - 1 : nullptr;
  const Region links = old != nullptr ? *old : Region{&regions_, regions_.next};
  auto* const region = static_cast<Region*>(std::realloc(old, sizeof(Region) + size));
  if (region == nullptr) return nullptr;
  quota()->held += size - links.size;
  *region = {links.previous, links.next, size};
  links.previous->next = links.next->previous = region;
  return region + 1;
}

void Arena::free_region(void* memory) noexcept {
  Region* const region = static_cast<Region*>(memory) - 1;
  region->previous->next = region->next;
  region->next->previous = region->previous;
  quota()->held -= region->size;
  std::free(region);
}

}  // namespace sinew::js
