// Counts the stack that an engine has used against the program's memory quota.
//
// A stack is mostly untouched address space, and the engine does not say how deep its calls have
// been. So a row of *canaries*, words with a known value, lies at the end of the part that is
// counted, and calls that go deeper overwrite one. The counted part then doubles, and the pages
// beyond it are returned to the system. So after check() the stack holds no more memory than is
// counted, and at least about half of that.
#pragma once

#include <cstdint>

#include "api/memory_quota.hpp"

namespace sinew::js {

/// Only the task that creates it may use it.
class StackMeter {
 public:
  /// `length` bytes below the caller must be the task's stack.
  StackMeter(std::size_t length, std::shared_ptr<api::MemoryQuota> quota) noexcept;
  /// Returns the deep pages to the system, so that the stack's next task does not inherit them.
  ~StackMeter();

  /// Throws script::Error if the quota has no room for the stack that has been used.
  void check() {
    if (counted_ < length_ && is_exceeded()) grow();
  }

 private:
  [[nodiscard]] bool is_exceeded() const noexcept;
  void grow();
  void count_to(std::size_t depth) noexcept;
  void release_beyond(std::size_t depth) const noexcept;

  api::MemoryCharge charged_;
  std::uintptr_t top_;  // a page boundary
  std::size_t length_;
  /// The bytes below `top_` that are counted against the quota.
  std::size_t counted_ = 0;
};

}  // namespace sinew::js
