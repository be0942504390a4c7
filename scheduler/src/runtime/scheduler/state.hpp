// The state of one scheduler. Scheduler is its public face.
//
// It is reference counted: events, and threads that are in the middle of waking one of its tasks,
// keep it in memory after it has stopped.
//
// Shutdown:
//   1. Close the event queue and the census. No task is admitted from outside after this, and one
//      that is launched inside, by a task that has not yet noticed, is caught by step 2.
//   2. Raise each processor's attention, and then, under its queue lock, cancel its running task.
//      Every later switch there goes through home, which cancels the task that it dispatches.
//   3. Cancel every task on a roster. A task that joins one later has been cancelled by step 2.
//   4. Wait for the census to reach zero. Processors and the monitor work as usual meanwhile.
//   5. Join the monitor, so that no thread is added; then the processors; then the helpers.
//   6. Free what was kept for reuse.
#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <sinew/hosted.hpp>
#include <vector>

#include "core/census.hpp"
#include "core/helpers.hpp"
#include "core/idlers.hpp"
#include "core/monitor.hpp"
#include "event/event_queue.hpp"
#include "processor/processor.hpp"
#include "reclaim/sweep.hpp"
#include "time/clock.hpp"

namespace sinew::detail {

class Host;

/// The first few of a scheduler's processors, for a range-for.
struct ProcessorRange {
  struct Iterator {
    const std::unique_ptr<Processor>* slot;
    Processor& operator*() const noexcept { return **slot; }
    void operator++() noexcept { ++slot; }
    bool operator==(const Iterator&) const = default;
  };
  [[nodiscard]] Iterator begin() const noexcept { return {slots.data()}; }
  [[nodiscard]] Iterator end() const noexcept { return {slots.data() + slots.size()}; }

  std::span<const std::unique_ptr<Processor>> slots;
};

class Core {
 public:
  /// Each gives a running scheduler.
  static CoreReference start(const Options& options);
  static CoreReference start(const HostOptions& options);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  /// The first `options.processors` are permanent. Those after them were added by the monitor.
  [[nodiscard]] std::size_t processor_count() const noexcept { return processor_count_; }
  [[nodiscard]] Processor& processor(std::size_t index) const noexcept {
    return *processors_[index];
  }
  [[nodiscard]] ProcessorRange processors() const noexcept {
    return {std::span(processors_).first(processor_count())};
  }
  /// The one asked for, or else each in turn. Throws UsageError if there is no such processor.
  Processor& processor_for_pinning(std::optional<std::size_t> index);
  /// For the monitor. Gives null at the limit, or if the system refuses, which it says once.
  Processor* add_processor(bool reserved) noexcept;
  [[nodiscard]] bool may_add_processor() const noexcept {
    return place_for_added_processor() < options.max_processors;
  }

  /// Makes a task ready from outside, or on another processor than the caller's.
  void deliver(TaskRecord& task) noexcept;
  /// For a task that may be in a run queue, and whose priority has changed.
  void requeue(TaskRecord& task) noexcept;
  void note_busy() noexcept {
    if (monitor_) monitor_->note_busy();
  }

  /// Once any stack's guard roams, every switch goes through home, which moves it.
  [[nodiscard]] bool has_roaming_guards() const noexcept { return roaming_guards_; }
  void note_roaming_guards() noexcept;

  [[nodiscard]] bool has_monitor() const noexcept { return monitor_.has_value(); }
  /// Whether the schedule must be the same in every run.
  [[nodiscard]] bool must_repeat() const noexcept { return options.virtual_time || options.seed; }
  [[nodiscard]] bool is_hosted() const noexcept { return host_ != nullptr; }
  [[nodiscard]] Host& host() const noexcept { return *host_; }
  /// Whether the caller is one of its tasks, or is making a blocking() call for one.
  [[nodiscard]] bool is_current() const noexcept;
  /// Whether this process is the child of a fork that came later, and so lacks its threads.
  [[nodiscard]] bool predates_fork() const noexcept;
  [[nodiscard]] bool is_from_parent_process() const noexcept;

  /// Waits until no task is left, counting daemons or not.
  void wait_for_tasks(bool with_daemons);
  /// Step 4. Returns false if daemons, or after a signal any tasks, hold it up for a second.
  [[nodiscard]] bool wait_for_unwinding();
  /// Steps 1 to 3, and steps 5 and 6.
  void begin_stop() noexcept;
  void finish_stop() noexcept;
  /// For a task that is in exit(): makes it a plain thread, and starts another for its processor.
  void replace_calling_thread();

  const Options options;  // with the defaults worked out
  Clock clock;
  Idlers idlers{*this};
  Census census;
  Helpers helpers;
  EventQueue events{*this};
  Sweep sweep{*this};
  /// It belongs to run().
  std::atomic<bool> stops_when_done{false};
  /// The id of its first task, whose failure stops it.
  std::atomic<std::uint64_t> leader{0};
  /// The plain thread that waits in that run(), if no deadline could end that. Under the Directory.
  Waiter* supervisor = nullptr;
  /// The exit handler is stopping it, and nobody else should wait for that.
  std::atomic<bool> left_to_exit{false};
  /// Its tasks have had their time to end, so exit need not wait for them again.
  std::atomic<bool> is_overdue{false};
  /// All the tasks that fail for want of memory share this. C++ has room for only some hundreds of
  /// exceptions then, and ends the process at the next.
  const std::exception_ptr no_memory_for_a_stack;

 private:
  friend CoreReference;

  Core(const Options& given, const HostOptions* hosting);
  [[nodiscard]] std::size_t place_for_added_processor() const noexcept;
  void start_threads();
  void start_thread(Processor& processor);

  std::atomic<std::size_t> references_{0};
  const unsigned fork_generation_;
  std::unique_ptr<Host> host_;
  std::optional<Monitor> monitor_;
  std::atomic<bool> roaming_guards_{false};
  std::atomic<bool> roaming_announced_{false};

  std::vector<std::unique_ptr<Processor>> processors_;  // never resized
  std::atomic<std::size_t> processor_count_{0};
  std::atomic<std::size_t> next_pinned_{0};
  std::atomic<std::size_t> next_delivery_{0};

  std::mutex threads_mutex_;  // for the processors' Thread objects
  bool refusal_reported_ = false;
  std::once_flag finished_;
};

}  // namespace sinew::detail
