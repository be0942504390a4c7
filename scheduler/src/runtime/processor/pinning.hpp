// Pinning the running task to its processor for a while, as sinew::Pin and hooked calls do.
#pragma once

#include <sinew/detail/task_record.hpp>

#include "platform/relaxed.hpp"

namespace sinew::detail {

/// For its processor's own thread, except that any may read the count.
class Pinning {
 public:
  explicit Pinning(Processor& processor) noexcept : processor_(processor) {}

  void pin(TaskRecord& running) noexcept;
  void unpin(TaskRecord& running) noexcept;
  /// How many tasks are pinned here in that way. The processor cannot retire while there are any.
  [[nodiscard]] std::size_t count() const noexcept { return count_.get(); }

  /// A task that waits only under Pins is never free to be stolen, so it has to be placed well
  /// before its first. If another processor has fewer such tasks, this passes a ready task to it.
  void even_out() noexcept;

 private:
  void set_pinned(TaskRecord& running, bool pinned) noexcept;

  Processor& processor_;
  Relaxed<std::size_t> count_;
};

}  // namespace sinew::detail
