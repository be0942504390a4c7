// Staying on one thread for a while.
#pragma once

namespace sinew {

namespace detail {
struct TaskRecord;
}

/// While this exists the calling task resumes on the OS thread where it is now, as a pinned one
/// does. Use it around waits inside code that keeps thread_local state. It nests, costs a few
/// nanoseconds, and does nothing on a plain thread.
class [[nodiscard]] Pin {
 public:
  Pin() noexcept;
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin();

 private:
  detail::TaskRecord* task_ = nullptr;  // null if there was nothing to do
};

}  // namespace sinew
