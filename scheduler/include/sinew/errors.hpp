// What the scheduler throws.
#pragma once

#include <stdexcept>

namespace sinew {

/// Thrown by every wait and yield of a cancelled task or a timed-out block. It is no
/// std::exception, so ordinary handlers let it pass, and a task that it leaves has ended normally.
struct Cancelled {};

/// Thrown by Task::join() when the task was cancelled before it had a result.
class TaskCancelled : public std::runtime_error {
 public:
  TaskCancelled() : std::runtime_error("the joined task was cancelled before it had a result") {}
};

/// Thrown when a scheduler that is stopping, or has stopped, is asked to start a task. One of its
/// own tasks that this leaves has ended normally.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in the calling program, such as unlocking a free mutex. Checked in every build.
class UsageError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace detail {
/// Throws UsageError. Out of line, so that a check adds little to an inlined function.
[[noreturn, gnu::cold]] void misuse(const char* message);
}  // namespace detail

}  // namespace sinew
