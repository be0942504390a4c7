// A scheduler inside someone else's event loop.
#pragma once

#include <functional>
#include <sinew/clock.hpp>
#include <sinew/scheduler.hpp>

namespace sinew {

struct HostOptions {
  std::size_t stack_size = default_stack_size();
  /// What now() gives in its tasks; by default std::chrono::steady_clock's time. It must never go
  /// back, throw or call Sinew.
  std::function<TimePoint()> clock{};
};

/// A scheduler with one processor and no thread. The host calls run_ready() whenever descriptor()
/// is readable or next_deadline() has come.
///
/// Between those calls the host's thread is a plain thread, and must not wait for these tasks, as
/// nobody would run them. The exceptions are join() and stop(), which run them while they wait.
class HostedScheduler : public Scheduler {
 public:
  explicit HostedScheduler(const HostOptions& options = {});

  /// Runs the tasks that are ready, and those that they make ready for up to a millisecond. It
  /// never waits. Its own tasks get UsageError.
  void run_ready();

  /// When the earliest sleep, timeout or timer is due, if there is one.
  [[nodiscard]] std::optional<TimePoint> next_deadline() const noexcept;

  /// Readable while there is work other than a deadline, its tasks' I/O included. Poll it; never
  /// read or close it. In the child of a fork it is another.
  [[nodiscard]] int descriptor() const noexcept;
};

}  // namespace sinew
