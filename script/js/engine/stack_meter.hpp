// Counts the stack that an engine has used against the program's memory.
//
// A stack is mostly untouched address space, and the engine does not say how deep it has been. So a
// *fence* of known words lies at the end of the part that is paid for, and calls that go past it
// break it. The paid part then doubles, and whatever lies beyond is given back to the system. So
// after check() the stack holds no more memory than is counted, and about half of that at least.
#pragma once

#include <cstdint>

#include "api/memory_quota.hpp"

namespace sinew::js {

/// For the task that makes it.
class StackMeter {
 public:
  /// `length` bytes below the caller must be the task's stack.
  StackMeter(std::size_t length, std::shared_ptr<Allowance> allowance) noexcept;
  StackMeter(const StackMeter&) = delete;
  StackMeter& operator=(const StackMeter&) = delete;
  /// Leaves the stack as small as it found it, for its next task.
  ~StackMeter();

  /// Throws script::Error if the allowance has no room for what has been used.
  void check() {
    if (paid_ < length_ && is_exceeded()) grow();
  }

 private:
  [[nodiscard]] bool is_exceeded() const noexcept;
  void grow();
  void pay_for(std::size_t depth) noexcept;
  void give_back_beyond(std::size_t depth) const noexcept;

  Share share_;
  std::uintptr_t top_;  // a page boundary
  std::size_t length_;
  std::size_t paid_ = 0;
};

}  // namespace sinew::js
