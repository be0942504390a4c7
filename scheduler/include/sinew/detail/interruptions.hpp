// Noticing afterwards that a task's work may have been cut short.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace sinew::detail {

class Interruptions {
 public:
  /// Counts the calling task's interruptions from now on. It may outlive the task.
  Interruptions() noexcept;

  /// Whether a timeout of that task has expired since, or a child's error has been thrown in it.
  /// Also true if there was no memory for the counter.
  [[nodiscard]] bool any() const noexcept { return !count_ || *count_ != before_; }

 private:
  std::shared_ptr<std::atomic<std::uint32_t>> count_;
  std::uint32_t before_ = 0;
};

}  // namespace sinew::detail
