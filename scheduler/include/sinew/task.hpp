// Starting, joining and cancelling tasks.
#pragma once

#include <sinew/detail/launcher.hpp>
#include <sinew/errors.hpp>

namespace sinew {

/// A handle to a task. Copies share the task, and any thread may use them. Dropping the last does
/// not stop the task; but an error that nobody joined is then printed, and fails taskmain's
/// process.
template <class T = void>
class Task {
 public:
  /// Refers to no task. Using it throws UsageError.
  Task() noexcept = default;
  Task(const Task& other) noexcept : record_(other.record_) {
    if (record_ != nullptr) detail::add_handle(*record_);
  }
  Task(Task&& other) noexcept : record_(std::exchange(other.record_, nullptr)) {}
  Task& operator=(Task other) noexcept {
    std::swap(record_, other.record_);
    return *this;
  }
  ~Task() {
    if (record_ != nullptr) detail::drop_handle(*record_);
  }

  explicit operator bool() const noexcept { return record_ != nullptr; }

  /// The handle must outlive the operation.
  class [[nodiscard]] Joining final : public detail::AwaitingEnd {
   public:
    Joining(detail::JoinableRecord& task, bool last_use) : AwaitingEnd(task), last_use_(last_use) {}

    T result() const {
      const detail::TaskOutcome outcome = task_->outcome.load(std::memory_order_acquire);
      if constexpr (std::is_void_v<T>) {
        if (outcome != detail::TaskOutcome::returned) detail::rethrow_if_failed(*task_);
      } else {
        if (outcome != detail::TaskOutcome::returned) detail::throw_for_missing_result(*task_);
        T& value = static_cast<detail::TaskWithResult<T>*>(task_)->result();
        if constexpr (std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>) {
          return value;
        } else {
          return copy_or_move(value);
        }
      }
    }

   private:
    template <class U>
    U copy_or_move(U& value) const {
      if (task_->observed) detail::misuse("the task's result has already been moved out");
      if constexpr (detail::is_copyable<U>()) {
        if (!last_use_ || !detail::has_one_handle(*task_)) return value;
      }
      if (task_->observed.exchange(true)) detail::misuse("two joins took one task's result");
      return std::move(value);
    }

    /// The handle is an rvalue, so the result may be moved out if there is no other handle.
    bool last_use_;
  };

  /// Waits for the task to end, and returns its result or rethrows its error. A result that cannot
  /// be copied is moved out, once. If it was cancelled before it had a result this throws
  /// TaskCancelled; a Task<void> just returns, unless a deadline ended it. A task that joins itself
  /// gets UsageError.
  [[gnu::always_inline]] T join() const& { return wait(joining()); }
  /// Moves the result out if this is the only handle.
  [[gnu::always_inline]] T join() && { return wait(std::move(*this).joining()); }
  Joining joining() && { return Joining(record(), true); }
  Joining joining() const& { return Joining(record(), false); }
  /// Awaits the end alone, and leaves the result or error for a join.
  [[nodiscard]] detail::AwaitingEnd ending() const { return detail::AwaitingEnd(record()); }

  /// Makes the task's present and later waits throw Cancelled, and returns at once. A task that has
  /// not started still runs, up to its first wait.
  void cancel() const { detail::cancel_task(record()); }

  /// What current_task_id() gives in the task.
  [[nodiscard]] std::uint64_t id() const { return record().id; }

  [[nodiscard]] bool done() const {
    return record().outcome.load(std::memory_order_acquire) != detail::TaskOutcome::pending;
  }

 private:
  template <class Self>
  friend class detail::Launcher;

  explicit Task(detail::JoinableRecord& task) noexcept : record_(&task) {}

  [[nodiscard]] detail::JoinableRecord& record() const {
    if (record_ == nullptr) detail::misuse("this Task handle refers to no task");
    return *record_;
  }

  detail::JoinableRecord* record_ = nullptr;
};

/// Starts `fn(args...)` as a detached task, and keeps running. The callable and arguments are
/// copied or moved, as for std::thread. An exception that escapes the task ends the process.
/// Outside any task this uses the default scheduler. Throws Stopped during shutdown.
template <class Fn, class... Args>
  requires detail::Callable<Fn, Args...>
[[gnu::always_inline]] inline void go(Fn&& fn, Args&&... args) {
  detail::Here().go(std::forward<Fn>(fn), std::forward<Args>(args)...);
}

template <class Fn, class... Args>
  requires detail::Callable<Fn, Args...>
[[gnu::always_inline]] inline void go(const TaskOptions& options, Fn&& fn, Args&&... args) {
  detail::Here().go(options, std::forward<Fn>(fn), std::forward<Args>(args)...);
}

/// go(), with a handle through which to get the result or the error.
template <class Fn, class... Args>
  requires detail::Callable<Fn, Args...>
[[gnu::always_inline]] inline Task<detail::ResultOf<Fn, Args...>> spawn(Fn&& fn, Args&&... args) {
  return detail::Here().spawn(std::forward<Fn>(fn), std::forward<Args>(args)...);
}

template <class Fn, class... Args>
  requires detail::Callable<Fn, Args...>
[[gnu::always_inline]] inline Task<detail::ResultOf<Fn, Args...>> spawn(const TaskOptions& options,
                                                                        Fn&& fn, Args&&... args) {
  return detail::Here().spawn(options, std::forward<Fn>(fn), std::forward<Args>(args)...);
}

/// Lets the processor's other ready tasks of the same or higher priority run first. On a plain
/// thread it yields to the OS.
[[gnu::always_inline]] inline void yield() {
  detail::give_way();
  detail::check_alert(*detail::this_waiter());
}

/// The caller's priority, including any that it has inherited through a Mutex.
[[nodiscard]] int priority();
/// Takes effect at the next switch. Throws UsageError outside 0 to 255.
void set_priority(int priority);

/// The number by which dumps and errors name the calling task. 0 on a plain thread.
[[nodiscard]] std::uint64_t current_task_id() noexcept;
/// Its TaskOptions::name, for as long as the task runs. Empty on a plain thread.
[[nodiscard]] std::string_view current_task_name() noexcept;

/// Which of its scheduler's processors runs the caller, counted from 0. Nothing on a plain thread.
[[nodiscard]] std::optional<std::size_t> current_processor() noexcept;

}  // namespace sinew
