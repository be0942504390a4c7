// The stacks of ended tasks that a processor keeps for its next ones, so that it seldom needs the
// process's pool, which has a mutex. Without it, `crowd10` is twice as slow.
//
// A task puts its stack here while it is still running on it. That is safe because only this
// processor takes from here, and not before it has switched away.
#pragma once

#include <array>
#include <sinew/detail/task_record.hpp>

#include "runtime/async/suspension.hpp"

namespace sinew::detail {

/// For its processor's own thread.
class StackCache {
 public:
  /// Whether the task's stack could be kept for another. Only those of the default size are.
  [[nodiscard]] bool has_room_for(const TaskRecord& ended) const noexcept {
    return ended.stack_size == 0 && count_ < spares_.size();
  }
  void keep(TaskRecord& ended) noexcept { spares_[count_++] = std::move(ended.stack); }

  /// For a stack that cannot simply be kept, as its guard may have to be lowered or the pool take
  /// it back. The scheduler loop does that by recycle(), once the task has left the stack.
  void leave_for_loop(TaskRecord& ended) noexcept {
    may_keep_vacated_ = has_room_for(ended);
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

  /// Gives a task one of the kept stacks, if it needs a stack and there is one that suits it.
  bool try_start(TaskRecord& task) noexcept;
  /// The same, but otherwise takes a stack from the pool. Throws if there is none to be had.
  void start(TaskRecord& task);

  /// Gives them all back to the pool.
  void clear() noexcept {
    while (count_ > 0) spares_[--count_] = {};
  }

 private:
  /// Enough for the depth of a tree of tasks.
  std::array<coro::Stack, 32> spares_;
  std::size_t count_ = 0;
  coro::Stack vacated_;
  bool may_keep_vacated_ = false;
};

}  // namespace sinew::detail
