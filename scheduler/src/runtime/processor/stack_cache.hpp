// The stacks of ended tasks that a processor keeps for its next ones. Without it, `crowd10` is
// twice as slow. The process's pool has a mutex, so stacks go there and come back in batches.
//
// A task puts its stack here while it is still running on it. That is safe because only this
// processor takes from here, and not before it has switched away.
#pragma once

#include <array>
#include <memory>
#include <sinew/detail/task_record.hpp>

#include "runtime/async/suspension.hpp"
#include "runtime/processor/guard_recycler.hpp"

namespace sinew::detail {

/// For its processor's own thread.
class StackCache {
 public:
  /// `ages_pool` is false for a hosted processor, which may not run again for a long time.
  explicit StackCache(bool ages_pool) noexcept : ages_pool_(ages_pool) {}

  /// Whether keep() may be called. That is only for stacks of the default size.
  [[nodiscard]] bool has_room_for(const TaskRecord& ended) const noexcept {
    return ended.stack_size == 0 && !usual_.is_full();
  }
  void keep(TaskRecord& ended) noexcept { usual_.push(std::move(ended.stack)); }

  /// For any other stack. The scheduler loop then calls recycle(), once the task has left it.
  void leave_for_loop(TaskRecord& ended) noexcept {
    vacated_size_ = ended.stack_size;
    vacated_ = std::move(ended.stack);
  }
  void recycle() noexcept;

  /// For a task that needs a stack, and is about to run on one. Moves where it is to go on from out
  /// of its Context, which is then that of a running task.
  [[gnu::always_inline]] void take_position(TaskRecord& task) noexcept {
    if (SINEW_RARELY(task.stackless)) {
      starting_position = suspension_of(task);
      store_suspension(task, {});
    }
    task.context.registers.store(nullptr, std::memory_order_relaxed);
  }
  /// That of the stackless task which was last given a stack.
  Suspension starting_position;

  /// Gives a task one of the kept stacks, if it needs one of the default size and there is one.
  bool try_start(TaskRecord& task) noexcept;
  /// The same for any task that needs a stack. Throws if there is none to be had.
  void start(TaskRecord& task, GuardRecycler& guards);

  /// Gives them all back to the pool.
  void clear() noexcept {
    usual_.release(kCapacity, ages_pool_);
    other_.release(kCapacity, ages_pool_);
  }

 private:
  /// With this, a crowd of tasks takes the pool's mutex twice for every 128 of them. A 32-bit
  /// address space has room only for the depth of a tree of tasks.
  static constexpr std::size_t kCapacity = sizeof(void*) == 8 ? 256 : 32;
  static constexpr std::size_t kBatch = kCapacity / 2;

  /// Stacks of one size, which all have their guards.
  class Bin {
   public:
    [[nodiscard]] bool is_empty() const noexcept { return count_ == 0; }
    [[nodiscard]] bool is_full() const noexcept { return count_ == kCapacity; }
    void push(coro::Stack&& stack) noexcept {
      std::construct_at(&stacks_[count_++], std::move(stack));
    }
    coro::Stack pop() noexcept { return std::move(stacks_[--count_]); }
    /// For an empty bin. It stays so if the pool has no warm stack.
    void refill(std::size_t stack_size) noexcept;
    /// Gives up to `count` of them to the pool, those first that were used longest ago.
    void release(std::size_t count, bool ages_pool) noexcept;

   private:
    std::size_t count_ = 0;
    std::array<coro::Stack, kCapacity> stacks_;
  };

  /// For a TaskRecord::stack_size. Null if such stacks are not kept at present.
  Bin* bin_for(std::uint32_t stack_size) noexcept;
  coro::Stack take(const TaskRecord& task, GuardRecycler& guards);
  void give(TaskRecord& task, coro::Stack&& stack) noexcept;

  const bool ages_pool_;
  coro::Stack vacated_;
  std::uint32_t vacated_size_ = 0;
  std::uint32_t other_size_ = 0;
  /// The stacks of the default size, and those of `other_size_`.
  Bin usual_;
  Bin other_;
};

}  // namespace sinew::detail
