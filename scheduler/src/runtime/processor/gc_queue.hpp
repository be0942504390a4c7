// The gcQueue: a processor's ended tasks, whose references it drops in batches.
//
// A task cannot free its own record while it is still switching away. Collecting drops only the
// scheduler's reference, and never runs a user's code.
#pragma once

#include <array>
#include <span>

#include "platform/relaxed.hpp"
#include "runtime/task/blocks.hpp"
#include "runtime/wait/waiter.hpp"

namespace sinew::detail {

/// For its processor's own thread, except that any may read the two counts.
class GcQueue {
 public:
  void add(TaskRecord& ended) noexcept {
    const std::size_t before = size();
    tasks_[before] = &ended;
    size_.set(before + 1);
  }

  /// Then it must be collected before another task is added.
  [[nodiscard]] bool is_full() const noexcept { return size() > kCollectAbove; }

  [[gnu::always_inline]] void collect(BlockCache& blocks) noexcept {
    for (TaskRecord* const task : std::span(tasks_).first(size())) {
      if (!drop_reference(*task)) continue;
      if (task->size_class == 0) [[likely]] {
        blocks.free(task, 0);
      } else if (task->size_class < kSizeClasses) {
        blocks.free(task, task->size_class);
      } else {
        free_block(task, task->size_class);
      }
    }
    size_.set(0);
    collections_.add(1);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_.get(); }
  [[nodiscard]] std::uint64_t collections() const noexcept { return collections_.get(); }

 private:
  static constexpr std::size_t kCollectAbove = 16;

  std::array<TaskRecord*, kCollectAbove + 1> tasks_{};
  Relaxed<std::size_t> size_;
  Relaxed<std::uint64_t> collections_;
};

}  // namespace sinew::detail
