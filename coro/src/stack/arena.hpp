// A *stack arena* is one memory mapping, divided into stacks of one size:
//
// [guard][stack][guard][stack]...
//
// A free stack is *warm* while it may still hold physical memory, and *cold* otherwise. To *cool*
// it is to return that memory to the system. The pool's mutex guards everything but the addresses
// and sizes, which never change, and the slots of stacks in use, which are their users'.
#pragma once

#include <bit>
#include <cstdint>
#include <sinew/coro/stack.hpp>
#include <vector>

#include "context/valgrind.hpp"
#include "stack/guard.hpp"

namespace sinew::coro::detail {

class StackArena {
 public:
  /// `stack_size` is in whole pages. Throws std::system_error if it cannot be mapped.
  explicit StackArena(std::size_t stack_size);
  StackArena(const StackArena&) = delete;
  StackArena& operator=(const StackArena&) = delete;
  ~StackArena();

  /// A warm stack if there is one, else a cold one. It may have no guard yet.
  [[nodiscard]] StackSlot& take() noexcept;
  void give_back(const StackSlot& slot) noexcept;
  /// Returns the memory of the warm stacks to the system.
  void cool() noexcept { cool(warm_); }
  /// The same for one stack that has been free since mark_aged(). False if there is none.
  bool cool_one_aged() noexcept {
    const Set aged = aged_ & warm_;
    cool(aged & ~(aged - 1));
    return aged != 0;
  }
  void mark_aged() noexcept { aged_ = warm_; }
  [[nodiscard]] bool is_all_aged() const noexcept { return (warm_ & ~aged_) == 0; }

  [[nodiscard]] std::size_t stack_size() const noexcept { return stack_size_; }
  [[nodiscard]] std::size_t warm() const noexcept { return count(warm_); }
  [[nodiscard]] std::size_t available() const noexcept { return count(warm_ | cold_); }
  [[nodiscard]] std::size_t capacity() const noexcept { return slots_.size(); }
  [[nodiscard]] bool unused() const noexcept { return available() == capacity(); }

  [[nodiscard]] std::byte* guard(const StackSlot& slot) const noexcept {
    return memory_ + index(slot) * stride_;
  }
  [[nodiscard]] std::byte* bottom(const StackSlot& slot) const noexcept {
    return guard(slot) + guard_size_;
  }
  /// Returns false if the slot has no guard that takes mappings.
  bool lower_guard(StackSlot& slot) const noexcept;
  /// Whether take() would give a warm stack that has its guard.
  [[nodiscard]] bool has_guarded_warm() const noexcept {
    return warm_ != 0 &&
           slots_[static_cast<std::size_t>(std::countr_zero(warm_))].guard != GuardKind::none;
  }

 private:
  /// A set of the arena's stacks, one bit for each.
  using Set = std::uint64_t;
  static Set bit(std::size_t index) noexcept { return Set{1} << index; }
  static std::size_t count(Set set) noexcept { return static_cast<unsigned>(std::popcount(set)); }
  void cool(Set stacks) noexcept;
  [[nodiscard]] std::size_t index(const StackSlot& slot) const noexcept {
    return static_cast<std::size_t>(&slot - slots_.data());
  }
  [[nodiscard]] std::span<std::byte> extent(const StackSlot& slot) const noexcept {
    return {bottom(slot), slot.top};
  }

  std::size_t stack_size_;
  std::size_t guard_size_ = guard_size();
  /// The distance from one stack's guard to the next.
  std::size_t stride_;
  std::vector<StackSlot> slots_;
  std::vector<valgrind::KnownStack> valgrind_stacks_;  // empty outside Valgrind
  std::byte* memory_;
  Set warm_ = 0;
  Set cold_ = 0;
  Set aged_ = 0;  // not taken since mark_aged()
};

}  // namespace sinew::coro::detail
