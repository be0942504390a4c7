// The inline code behind task.hpp: starting a task, and awaiting its end.
#pragma once

#include <sinew/detail/task_record.hpp>

namespace sinew {

template <class T>
class Task;

namespace detail {

template <class Fn, class... Args>
concept Callable = std::invocable<std::decay_t<Fn>, std::decay_t<Args>...>;

template <class... Parts>
// NOLINTNEXTLINE(modernize-type-traits): a pack cannot be expanded into the alias
using ResultOf = Unwrapped<std::decay_t<typename std::invoke_result<std::decay_t<Parts>...>::type>>;

/// Containers claim to be copyable whatever they hold, so look at what they hold too.
template <class T>
constexpr bool is_copyable() {
  if constexpr (requires { requires !std::is_same_v<typename T::value_type, T>; }) {
    return std::is_copy_constructible_v<T> &&
           (std::is_void_v<typename T::value_type> || is_copyable<typename T::value_type>());
  } else if constexpr (requires { typename T::second_type; }) {
    return is_copyable<typename T::first_type>() && is_copyable<typename T::second_type>();
  } else {
    return std::is_copy_constructible_v<T>;
  }
}

/// Completes when the task has ended, however it ended.
class [[nodiscard]] AwaitingEnd : public QueuedOperation {
 public:
  explicit AwaitingEnd(JoinableRecord& task);

  bool attempt() final {
    return task_->outcome.load(std::memory_order_acquire) != TaskOutcome::pending;
  }
  bool enlist() noexcept final;
  void result() const noexcept {}
  Awaited awaited() const noexcept final {
    return {.action = "for the end of task", .object = task_, .holder = task_};
  }

 protected:
  JoinableRecord* task_;
};

/// For a task that did not return. Rethrows its error, or throws Cancelled if the caller has been
/// cancelled along with it, or TaskCancelled if it timed out.
void rethrow_if_failed(JoinableRecord& task);
/// The same, but otherwise throws TaskCancelled.
[[noreturn]] void throw_for_missing_result(JoinableRecord& task);
void cancel_task(TaskRecord& task) noexcept;
/// yield() without the check for cancellation. On return the caller has a waiter.
void give_way();

/// Gives go() and spawn() to a class with `launch(TaskRecord&, const TaskOptions*)`.
template <class Self>
class Launcher {
 public:
  template <class Fn, class... Args>
    requires Callable<Fn, Args...>
  [[gnu::always_inline]] void go(Fn&& fn, Args&&... args) {
    start(make_task<WithoutHandle>(nullptr, std::forward<Fn>(fn), std::forward<Args>(args)...),
          nullptr);
  }

  template <class Fn, class... Args>
    requires Callable<Fn, Args...>
  [[gnu::always_inline]] void go(const TaskOptions& options, Fn&& fn, Args&&... args) {
    start(make_task<WithoutHandle>(&options, std::forward<Fn>(fn), std::forward<Args>(args)...),
          &options);
  }

  template <class Fn, class... Args>
    requires Callable<Fn, Args...>
  [[gnu::always_inline]] Task<ResultOf<Fn, Args...>> spawn(Fn&& fn, Args&&... args) {
    return start_joinable(nullptr, std::forward<Fn>(fn), std::forward<Args>(args)...);
  }

  template <class Fn, class... Args>
    requires Callable<Fn, Args...>
  [[gnu::always_inline]] Task<ResultOf<Fn, Args...>> spawn(const TaskOptions& options, Fn&& fn,
                                                           Args&&... args) {
    return start_joinable(&options, std::forward<Fn>(fn), std::forward<Args>(args)...);
  }

 private:
  friend Self;
  Launcher() = default;

  using WithoutHandle =
      std::conditional_t<std::is_same_v<Self, Scope>, NoResult<ChildRecord>, Detached>;

  [[gnu::always_inline]] void start(TaskRecord& task, const TaskOptions* options) {
    static_cast<Self*>(this)->launch(task, options);
    asm volatile("");  // a tail call would hide who started the task
  }

  template <class... Parts>
  [[gnu::always_inline]] Task<ResultOf<Parts...>> start_joinable(
      const TaskOptions* options, Parts&&... parts) SINEW_UNCHECKED_LOCKING {
    JoinableRecord& task = make_task<ResultOf<Parts...>>(options, std::forward<Parts>(parts)...);
    // No lock is needed: no other thread can see the task before it is launched.
    task.joinable = task.shared = true;
    task.handles = 1;
    task.references = 2;
    start(task, options);
    return Task<ResultOf<Parts...>>(task);
  }
};

/// Launches on the caller's scheduler, or outside any task on the default one.
struct Here : Launcher<Here> {
  Here() noexcept {}  // NOLINT(modernize-use-equals-default): no aggregate, as its base is private
  [[gnu::always_inline]] static void launch(TaskRecord& task, const TaskOptions* options) {
    detail::launch(task, nullptr, nullptr, options);
  }
};

}  // namespace detail
}  // namespace sinew
