// A task's signal mask, which the kernel keeps for threads. Only the hooks can see a task change
// it, and a task that has not, or has put it back, costs nothing.
#pragma once

#include <cstdint>

namespace sinew::detail {

class TaskSignals {
 public:
  /// Whether the task may have a mask of its own. If so, call leave() and enter() at each switch.
  [[nodiscard]] bool are_own() const noexcept { return are_own_; }
  /// For the task, before it changes its mask.
  void make_own() noexcept;
  /// Gives the thread its own mask back.
  void leave() noexcept;
  void enter() noexcept;

 private:
  /// As the kernel has them: bit n stands for signal n + 1.
  using Set = std::uint64_t;

  /// While the task runs, the mask that its thread had before. Otherwise the task's.
  Set other_mask_ = 0;
  /// Those that the task's own calls have raised while it was blocking them.
  Set pending_ = 0;
  bool are_own_ = false;
};

}  // namespace sinew::detail
