// What the scheduler throws.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace sinew {

/// Thrown by every wait and yield of a cancelled task or a timed-out block. It is no
/// std::exception, so ordinary handlers let it pass, and a cancelled task that it leaves has ended
/// normally. If it leaves a task that nobody cancelled, that task fails with TaskCancelled.
struct Cancelled {};

/// Why a task or a block was cancelled: see cancel_reason().
enum class CancelReason : std::uint8_t {
  none,
  requested,  // by Task::cancel() or Scope::cancel()
  deadline,   // its own timeout has expired, or one around its Scope
  failure,    // a sibling in its Scope has failed, or the Scope's owner has
  shutdown,   // its scheduler is stopping, or a signal has told the program to end
};

/// Tells a caller that was not cancelled that the work it waited for was: a joined task that has no
/// result, the children of a joined Scope, or whoever was to fulfil a Promise.
class TaskCancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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
