// A set of processors, each an OS thread, that run tasks.
#pragma once

#include <sinew/cancel.hpp>
#include <sinew/detail/scheduler_reference.hpp>
#include <sinew/task.hpp>
#include <vector>

namespace sinew {

struct ProcessorStatistics {
  std::uint64_t switches = 0;     // times that it gave a task a turn
  std::uint64_t steals = 0;       // tasks that it stole, or took when the monitor asked
  std::uint64_t collections = 0;  // times that it collected its gcQueue
  std::uint64_t uncollected = 0;  // ended tasks in its gcQueue now
  std::uint64_t ready = 0;        // tasks in its queue now
  bool has_thread = false;        // false for an added processor that has retired
};

/// Has go() and spawn(), as in task.hpp. Any thread may call any function.
class Scheduler : public detail::Launcher<Scheduler> {
 public:
  /// Starts the processors. Throws UsageError for options that make no sense, and
  /// std::system_error for those that the system refuses.
  explicit Scheduler(const Options& options = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Stops it.
  ~Scheduler();

  /// A scheduler that lasts until exit, which stops and frees it. Exit waits a second at most for
  /// its tasks to unwind; it then names those that are left, and halts them.
  static Scheduler& create(const Options& options = {});

  /// Waits until no task is left but daemons. Its own tasks get UsageError.
  void join();

  /// Refuses new tasks, cancels the rest, waits for them to unwind, and ends its threads. It may be
  /// called any number of times. Called from one of its own tasks, it returns without waiting.
  void stop();

  /// One entry for each processor that it has had.
  [[nodiscard]] std::vector<ProcessorStatistics> statistics() const;

 protected:
  explicit Scheduler(detail::SchedulerReference state) noexcept : state_(std::move(state)) {}
  [[nodiscard]] detail::SchedulerState& state() const noexcept { return *state_; }

 private:
  friend detail::Launcher<Scheduler>;
  friend detail::SchedulerReference;

  [[gnu::always_inline]] void launch(detail::TaskRecord& task, const TaskOptions* options) {
    detail::launch(task, &*state_, nullptr, options);
  }

  detail::SchedulerReference state_;
};

/// Those of the caller's scheduler, or outside any task of the default one.
[[nodiscard]] std::vector<ProcessorStatistics> statistics();

/// What the whole process holds, for leak checks. Both are 0 once every scheduler has stopped and
/// every handle and Coroutine has gone, though a block that is freed last stays until trim().
struct Resources {
  std::size_t task_blocks = 0;  // in use, or kept for reuse
  std::size_t stacks = 0;
  bool operator==(const Resources&) const = default;
};
[[nodiscard]] Resources resources() noexcept;
/// Gives back now what schedulers give back by themselves after a second or two: the memory of
/// unused stacks, of drained channels and below the stack pointers of parked tasks. Also frees the
/// task records that are kept for reuse.
void trim() noexcept;

namespace detail {
/// Has the calling task's scheduler stop itself when this task fails, or only daemons are left. It
/// does so before it runs anything else, which keeps a run in virtual time repeatable.
void lead() noexcept;
/// Waits for that, or for the caller's cancellation, and stops the scheduler.
void supervise(Scheduler& scheduler);

/// The callable of run()'s first task: lead(), and then `fn`.
template <class Fn>
struct Leading {
  decltype(auto) operator()() const {
    lead();
    return std::invoke(std::forward<Fn>(fn));
  }
  [[nodiscard]] auto presented() const noexcept { return detail::presented(fn); }

  std::remove_reference_t<Fn>& fn;
};

}  // namespace detail

/// Runs `fn` as the first task of a new scheduler, waits until only daemons are left, stops the
/// scheduler and returns `fn`'s result. If `fn` throws, or the caller is cancelled, it cancels the
/// other tasks and throws.
template <detail::Callable Fn>
detail::ResultOf<Fn> run(const Options& options, Fn&& fn) {
  Scheduler scheduler(options);
  auto first = scheduler.spawn({.name = "main"}, detail::Leading<Fn>{fn});
  detail::supervise(scheduler);
  return std::move(first).join();
}

template <detail::Callable Fn>
detail::ResultOf<Fn> run(Fn&& fn) {
  return run(Options{}, std::forward<Fn>(fn));
}

}  // namespace sinew
