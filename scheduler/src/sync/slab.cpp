// Slab. The buffer holds the blocks, and then a byte for each that says whether it is in use. Free
// blocks are linked through their own memory.
#include <cstdint>
#include <memory>
#include <new>
#include <sinew/errors.hpp>
#include <sinew/slab.hpp>

namespace sinew {

namespace {
constexpr std::byte kFree{0};
constexpr std::byte kInUse{1};
}  // namespace

Slab::Slab(std::span<std::byte> buffer, std::size_t block_size) : stride_(stride_for(block_size)) {
  if (block_size == 0) detail::misuse("a Slab's blocks cannot be empty");
  void* start = buffer.data();
  std::size_t space = buffer.size();
  if (block_size >= space || std::align(kAlignment, stride_ + 1, start, space) == nullptr) {
    detail::misuse("a Slab's buffer is too small for one block: see Slab::buffer_size()");
  }
  const std::size_t count = space / (stride_ + 1);
  blocks_ = static_cast<std::byte*>(start);
  in_use_ = {blocks_ + count * stride_, count};
  for (std::size_t index = count; index > 0; --index) add_free(index - 1);
}

void Slab::add_free(std::size_t index) noexcept {
  free_ = new (blocks_ + index * stride_) FreeBlock{free_, index};
  in_use_[index] = kFree;
  ++available_;
}

void* Slab::try_allocate() noexcept {
  const Locked locked(lock_);
  if (free_ == nullptr) return nullptr;
  in_use_[free_->index] = kInUse;
  --available_;
  return std::exchange(free_, free_->next);
}

void Slab::deallocate(void* block) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(blocks_);
  const std::size_t index = offset / stride_;
  if (index >= capacity() || offset % stride_ != 0) {
    detail::misuse("a Slab was given back something that is not one of its blocks");
  }
  Wakeups wakeups;
  const Locked locked(lock_);
  if (in_use_[index] == kFree) detail::misuse("a Slab was given back a block that is already free");
  if (auto* const waiter = static_cast<Allocating*>(waiters_.complete_first(wakeups))) {
    waiter->block_ = block;
  } else {
    add_free(index);
  }
}

std::size_t Slab::available() const noexcept {
  const Locked locked(lock_);
  return available_;
}

}  // namespace sinew
