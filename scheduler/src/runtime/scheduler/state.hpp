// The state of one scheduler. The public class Scheduler is a handle to it.
//
// It is reference counted, so that events can keep it in memory after it has stopped. It also
// outlasts any thread that is in the middle of waking one of its tasks: see
// ProcessorSet::deliver().
//
// Shutdown has six steps:
//   1. Close the event queue and the live-task counter, so that no task is admitted from outside.
//      One that is launched inside, by a task that has not yet noticed, is caught by step 2.
//   2. Ask each processor for maintenance and then, under its run queue's lock, cancel its running
//      task. Every later switch there goes through the scheduler loop, which cancels the task that
//      it dispatches.
//   3. Cancel every task in a task registry. Step 2 has cancelled any that joins one later.
//   4. Wait for the counter to reach zero. Processors and the monitor work as usual meanwhile.
//   5. Join the monitor, so that no thread is added; then the processors; then the blocking pool.
//   6. Free what was kept for reuse, and destroy the thread-locals in TLS blocks.
#pragma once

#include <memory>
#include <mutex>
#include <sinew/hosted.hpp>

#include "platform/fork.hpp"
#include "runtime/observer.hpp"
#include "runtime/reclaim/sweep.hpp"
#include "runtime/scheduler/blocking_pool.hpp"
#include "runtime/scheduler/event_queue.hpp"
#include "runtime/scheduler/idle_processors.hpp"
#include "runtime/scheduler/monitor.hpp"
#include "runtime/scheduler/processor_set.hpp"
#include "runtime/scheduler/task_counter.hpp"
#include "runtime/timer/clock.hpp"

namespace sinew::detail {

class HostDriver;

/// Who stops a scheduler, and when. src/process/ sets these.
struct Lifetime {
  /// It belongs to a run(), and so stops itself when only daemons are left.
  std::atomic<bool> stops_when_done{false};
  /// The id of that run's first task, whose failure stops it.
  std::atomic<std::uint64_t> leader{0};
  /// The plain thread that waits in that run(), if no deadline could end its wait. Used only while
  /// a ProcessorRegistry is held.
  Waiter* supervisor = nullptr;
  /// exit() is stopping it, and nobody else should wait for that.
  std::atomic<bool> left_to_exit{false};
  /// Its tasks have had their time to end, so exit() need not wait for them again.
  std::atomic<bool> is_overdue{false};
};

class SchedulerState {
 public:
  /// Each gives a running scheduler.
  static SchedulerReference start(const Options& options);
  static SchedulerReference start(const HostOptions& options);
  SchedulerState(const SchedulerState&) = delete;
  SchedulerState& operator=(const SchedulerState&) = delete;
  ~SchedulerState();

  /// Whether the schedule must be the same in every run, and so cannot go by the steady clock.
  [[nodiscard]] bool must_repeat() const noexcept { return options.virtual_time || options.seed; }
  [[nodiscard]] bool is_hosted() const noexcept { return host != nullptr; }
  /// Whether the caller is one of its tasks, or is making a blocking() call for one.
  [[nodiscard]] bool is_current() const noexcept;
  /// Whether this process is the child of a fork that came after the scheduler was made.
  [[nodiscard]] bool predates_fork() const noexcept { return forks_at_start_ != fork_generation; }
  /// Whether it is useless for that reason: its processors' threads stayed with the parent.
  [[nodiscard]] bool is_from_parent_process() const noexcept { return !host && predates_fork(); }

  /// Steps 1 to 3 of the shutdown.
  void begin_stop() noexcept;
  /// Waits until no task is left, counting daemons or not.
  void wait_for_tasks(bool with_daemons);
  /// Steps 5 and 6.
  void finish_stop() noexcept;

  const Options options;  // with the defaults worked out
  Clock clock;
  IdleProcessors idle{*this};
  TaskCounter task_counter;
  BlockingPool blocking_pool;
  EventQueue events{*this};
  TlsPool tls_pool{*this};
  Sweep sweep{*this};
  Lifetime lifetime;
  /// All the tasks that fail for want of memory share this error. C++ has room for only some
  /// hundreds of exceptions then, and ends the process at the next.
  const std::exception_ptr no_memory_for_a_stack;
  /// Null unless the scheduler is hosted.
  const std::unique_ptr<HostDriver> host;
  /// A scheduler that is hosted, seeded or in virtual time has none.
  std::optional<Monitor> monitor;

 private:
  friend SchedulerReference;

  SchedulerState(const Options& given, const HostOptions* hosting);

  std::atomic<std::size_t> references_{0};
  const unsigned forks_at_start_ = fork_generation;
  std::once_flag finished_;

 public:
  /// This comes last, since a dump can reach the scheduler as soon as a processor has been made.
  ProcessorSet processors{*this};
};

}  // namespace sinew::detail
