#include "stack/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <sinew/coro/features.hpp>
#include <sinew/coro/shadow_stack.hpp>
#include <string>
#include <system_error>

namespace sinew::coro::detail {
namespace {

/// Large enough to make mapping cheap, small enough for a 32-bit address space.
constexpr std::size_t kArenaBytes = 8 << 20;

/// If every stack began at the same offset in its page, all would compete for the same few cache
/// sets. So their tops are staggered, over only half a page, so that a shallow coroutine still fits
/// in one page.
constexpr std::size_t kStaggerStep = 64;
constexpr std::size_t kStaggerSteps = 32;

/// Adds a page to pay for the stagger. An odd number of pages spreads tops over the TLB's sets.
std::size_t stride_for(std::size_t stack_size) noexcept {
  const std::size_t pages = (guard_size() + stack_size) / page_size() + 1;
  return (pages | 1) * page_size();
}

std::byte* map(std::size_t bytes, std::size_t stack_size) {
  refuse_shadow_stack();
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) {
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(),
                            "cannot map a stack of " + std::to_string(stack_size) +
                                " bytes (see ulimit -v and vm.max_map_count)");
  }
  madvise(memory, bytes, MADV_NOHUGEPAGE);  // or one touched page would cost 2 MiB
  return static_cast<std::byte*>(memory);
}

}  // namespace

StackArena::StackArena(std::size_t stack_size)
    : stack_size_(stack_size),
      stride_(stride_for(stack_size)),
      slots_(std::clamp<std::size_t>(kArenaBytes / stride_, 1, 64)) {
  if (under_valgrind()) valgrind_stacks_.reserve(slots_.size());
  memory_ = map(slots_.size() * stride_, stack_size);  // the last thing that can fail
  // Touch the first stack's top before any guard splits the mapping. The kernel can then merge the
  // arena with its neighbours whenever their guards are lowered, so that it takes no mapping
  // itself.
  *static_cast<volatile std::byte*>(memory_ + stride_ - 1) = std::byte{0};
  valgrind::forbid({memory_, slots_.size() * stride_});
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    slots_[i] = {.top = memory_ + (i + 1) * stride_ - i % kStaggerSteps * kStaggerStep,
                 .arena = this};
    cold_ |= bit(i);
    if (under_valgrind()) valgrind_stacks_.emplace_back(extent(slots_[i]));
  }
}

StackArena::~StackArena() {
  // Unmapping from between two neighbours takes a mapping, and the process may have none left.
  if (munmap(memory_, slots_.size() * stride_) != 0) cool();
  for (const StackSlot& slot : slots_) forget_guard(slot.guard);
}

StackSlot& StackArena::take() noexcept {
  Set& set = warm_ != 0 ? warm_ : cold_;
  const auto i = static_cast<std::size_t>(std::countr_zero(set));
  set &= ~bit(i);
  aged_ &= ~bit(i);
  valgrind::renew(extent(slots_[i]));
  return slots_[i];
}

void StackArena::give_back(const StackSlot& slot) noexcept {
  valgrind::forbid(extent(slot));
  warm_ |= bit(index(slot));
}

bool StackArena::lower_guard(StackSlot& slot) const noexcept {
  if (slot.guard != GuardKind::mapping || !detail::lower_guard(guard(slot))) return false;
  slot.guard = GuardKind::none;
  return true;
}

void StackArena::cool(Set stacks) noexcept {
  cold_ |= stacks;
  warm_ &= ~stacks;
  while (stacks != 0) {
    // One call for each run of neighbours. Guards of every kind survive it.
    const auto first = static_cast<std::size_t>(std::countr_zero(stacks));
    const auto length = static_cast<std::size_t>(std::countr_one(stacks >> first));
    madvise(memory_ + first * stride_, length * stride_, MADV_DONTNEED);
    for (std::size_t i = first; i < first + length && guard_supply() != GuardSupply::ample; ++i) {
      lower_guard(slots_[i]);
    }
    stacks &= stacks + bit(first);
  }
}

}  // namespace sinew::coro::detail
