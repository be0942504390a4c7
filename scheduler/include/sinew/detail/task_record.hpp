// A task, as the scheduler and its handles share it. One block holds the record, the callable, the
// result, the snapshot of its arguments and the name.
//
// `references` keeps the block: the scheduler has one until it collects the ended task, and all the
// handles together have one. The result is destroyed by whichever comes last of the task's end and
// its last handle, so collecting a task never runs a user's code.
#pragma once

#include <cstring>
#include <exception>
#include <functional>
#include <new>
#include <sinew/detail/blocks.hpp>
#include <sinew/detail/list.hpp>
#include <sinew/detail/signature.hpp>
#include <sinew/options.hpp>
#include <sinew/wait_queue.hpp>
#include <tuple>

namespace sinew {
class Scope;
template <class T>
class Async;
}  // namespace sinew

namespace sinew::detail {

class SchedulerState;
struct TaskRecord;

/// What depends on the callable's type. A null function has nothing to do.
struct TaskType {
  /// Returns false if the callable has ended by throwing Cancelled. It may also pass that on.
  bool (*call)(TaskRecord&);
  /// A stackless task has these two instead. The first calls the callable, and gives the frame of
  /// its coroutine. The second takes the result from that, or throws the error, and destroys it.
  void* (*start_coroutine)(TaskRecord&) = nullptr;
  void (*finish_coroutine)(TaskRecord&, void* frame) = nullptr;
  void (*destroy_callable)(TaskRecord&) noexcept;
  void (*destroy_result)(TaskRecord&) noexcept;
  Signature signature;
  std::size_t record_size;  // the snapshot follows, and then any name
};

struct InTaskRegistry;
struct InScope;

/// How a task has ended, or `pending` until it has.
enum class TaskOutcome : std::uint8_t { pending, returned, threw, cancelled };

/// The value of Context::registers in a task that has no stack, because it has not started or is
/// a stackless one that has paused. It is no address, and less than any.
inline constexpr std::uintptr_t kNeedsStack = 1;
/// Its value in a suspended task whose stack has lost its guard, and keeps the real one.
inline constexpr std::uintptr_t kNeedsGuard = 2;

/// Every byte here counts a million times in a program that has that many stackless tasks.
struct TaskRecord : Waiter, Link<InTaskRegistry> {
  TaskRecord(const TaskType& task_type, std::uint8_t block_size_class) noexcept
      : Waiter(this_bias()), type(&task_type), size_class(block_size_class) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    context.registers.store(reinterpret_cast<void*>(kNeedsStack), std::memory_order_relaxed);
  }

  [[nodiscard]] const std::byte* snapshot() const noexcept {
    return reinterpret_cast<const std::byte*>(this) + type->record_size;
  }
  [[nodiscard]] const char* name() const noexcept {
    return named ? reinterpret_cast<const char*>(snapshot() + type->signature.snapshot_size) : "";
  }

  /// The one that it is a child of, or null.
  [[nodiscard]] inline Scope* scope() const noexcept;

  const TaskType* type;
  SchedulerState* scheduler = nullptr;
  /// It has none until it first runs, or while it is paused. Only the task itself may test for
  /// that: others ask needs_stack().
  coro::Stack stack;
  std::uint64_t id = 0;
  /// The return address of the call that started it, for dumps.
  std::uintptr_t origin = 0;
  /// 0 means the scheduler's default.
  std::uint32_t stack_size = 0;
  /// The index of the only processor that may run it, unless it is movable.
  std::uint16_t pinned_to = kNoProcessor;
  /// The index of the processor whose task registry it joined when it first waited.
  std::uint16_t registry = kNoProcessor;
  std::atomic<TaskOutcome> outcome{TaskOutcome::pending};
  std::uint8_t size_class;
  /// It is a JoinableRecord.
  bool joinable : 1 = false;
  /// It is a ChildRecord, and has entered its scope.
  bool in_scope : 1 = false;
  bool stackless : 1 = false;
  /// Its scope has a deadline.
  bool inherits_deadline : 1 = false;
  bool daemon : 1 = false;
  /// With every bit initialised, making a record only writes the byte and need not read it first.
  std::uint8_t unused_bits : 3 = 0;
  bool named = false;
  /// It is in Waiting::probe(), and so still running. A waker clears this instead of making it
  /// ready.
  std::atomic<bool> probing{false};
  /// Counts the reasons why sinew::hook must block the thread instead of parking the task, such as
  /// a signal handler that it is in.
  std::uint16_t must_block = 0;
};

/// A task that can be the child of a Scope.
struct ChildRecord : TaskRecord, Link<InScope> {
  using TaskRecord::TaskRecord;

  Scope* parent_scope = nullptr;
};

Scope* TaskRecord::scope() const noexcept {
  return in_scope ? static_cast<const ChildRecord*>(this)->parent_scope : nullptr;
}

/// A task that spawn() has started.
struct JoinableRecord : ChildRecord {
  using ChildRecord::ChildRecord;

  std::exception_ptr error;
  /// The operations that await its end.
  WaitQueue joiners SINEW_GUARDED_BY(lock);
  /// How many Task objects refer to it.
  std::uint32_t handles SINEW_GUARDED_BY(lock) = 0;
  /// Its error has been rethrown, or its result moved out.
  std::atomic<bool> observed{false};
};

/// The task that `waiter` is part of. Null for a plain thread's waiter, and for null.
inline TaskRecord* as_task(Waiter* waiter) noexcept {
  return waiter != nullptr && waiter->is_task ? static_cast<TaskRecord*>(waiter) : nullptr;
}

/// Between these two, the calling task's hooked calls block its thread instead of parking. They
/// nest.
inline void forbid_parking(std::uint16_t weight = 1) noexcept {
  if (TaskRecord* const task = as_task(this_waiter())) task->must_block += weight;
}
inline void allow_parking(std::uint16_t weight = 1) noexcept {
  TaskRecord* const task = as_task(this_waiter());
  if (task != nullptr && task->must_block >= weight) task->must_block -= weight;
}
/// The weight of the scheduler's own reasons, which hold even where blocking would be a deadlock.
inline constexpr std::uint16_t kSchedulersReason = 1 << 12;

template <class T>
inline constexpr bool kIsAsync = false;
template <class T>
inline constexpr bool kIsAsync<Async<T>> = true;

template <class T>
struct Unwrap {
  using Type = T;
};
template <class T>
struct Unwrap<Async<T>> {
  using Type = T;
};
/// T, or what it gives if it is an Async.
template <class T>
using Unwrapped = typename Unwrap<T>::Type;

/// Defined in async_promise.hpp.
template <class Result, class T>
struct StacklessCall;

/// In place of the result's type, for a task that has no handle. `Record` is the kind of record
/// that it needs.
template <class Record>
struct NoResult;
using Detached = NoResult<TaskRecord>;

template <class T>
struct TaskWithResult : JoinableRecord {
  using JoinableRecord::JoinableRecord;
  static void destroy_result(TaskRecord& task) noexcept {
    static_cast<TaskWithResult&>(task).result().~T();
  }
  static constexpr auto kDestroyResult =
      std::is_trivially_destructible_v<T> ? nullptr : &destroy_result;

  T& result() noexcept { return *std::launder(reinterpret_cast<T*>(storage)); }
  alignas(T) std::byte storage[sizeof(T)];  // NOLINT(modernize-avoid-c-arrays)
};

template <>
struct TaskWithResult<void> : JoinableRecord {
  using JoinableRecord::JoinableRecord;
  static constexpr std::nullptr_t kDestroyResult = nullptr;
};

template <class Record>
struct TaskWithResult<NoResult<Record>> : Record {
  using Record::Record;
  static constexpr std::nullptr_t kDestroyResult = nullptr;
};

/// In a catch clause, matches Cancelled, but only in a waiter that may have been cancelled. A stray
/// one is an error, and passes, so that its report can say where it was thrown.
/// src/runtime/wait/error_filter.cpp supplies the type_info.
struct CancelledWithCause {
  virtual ~CancelledWithCause();
};

/// `Call` is a tuple of the callable and its arguments.
template <class Result, class Call>
struct TaskWithCall final : TaskWithResult<Result> {
  template <class... Parts>
  explicit TaskWithCall(std::uint8_t block_size_class, Parts&&... parts)
      : TaskWithResult<Result>(kType, block_size_class), stored(std::forward<Parts>(parts)...) {
    this->stackless = kIsStackless;
  }
  ~TaskWithCall() = delete;  // its parts end at different times

  static constexpr auto kInvoke = [](auto&... parts) -> decltype(auto) {
    return std::invoke(std::move(parts)...);
  };
  using Returned = std::decay_t<decltype(std::apply(kInvoke, std::declval<Call&>()))>;
  static constexpr bool kIsStackless = kIsAsync<Returned>;
  /// Void if nobody can ask for the result.
  using Kept =
      std::conditional_t<std::is_base_of_v<JoinableRecord, TaskWithResult<Result>>, Result, void>;
  using Coroutine = StacklessCall<Kept, Unwrapped<Returned>>;

  /// Catching here, in the frame that the callable is inlined into, saves the unwinder from being
  /// started a second time after the callable's destructors. Without that, `hedge` is 1.4 times
  /// slower.
  static bool call(TaskRecord& task) try {
    auto& self = static_cast<TaskWithCall&>(task);
    if constexpr (std::is_void_v<Kept>) {
      static_cast<void>(std::apply(kInvoke, self.stored));
    } else {
      new (self.storage) Result(std::apply(kInvoke, self.stored));
    }
    return true;
  } catch (const CancelledWithCause&) {
    return false;
  }

  static void* start_coroutine(TaskRecord& task) {
    return Coroutine::start(std::apply(kInvoke, static_cast<TaskWithCall&>(task).stored));
  }

  static void destroy_callable(TaskRecord& task) noexcept {
    static_cast<TaskWithCall&>(task).stored.~Call();
  }

  [[gnu::always_inline]] static auto shown(const Call& call) noexcept {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return presented(std::get<Index>(call)...);
    }(std::make_index_sequence<std::tuple_size_v<Call>>());
  }
  using Shown = Snapshot<decltype(shown(std::declval<const Call&>()))>;

  static constexpr TaskType make_type() noexcept {
    TaskType made{
        .call = nullptr,
        .destroy_callable = std::is_trivially_destructible_v<Call> ? nullptr : &destroy_callable,
        .destroy_result = TaskWithResult<Result>::kDestroyResult,
        .signature = Shown::kSignature,
        .record_size = sizeof(TaskWithCall)};
    if constexpr (kIsStackless) {
      made.start_coroutine = start_coroutine;
      made.finish_coroutine = Coroutine::finish;
    } else {
      made.call = call;
    }
    return made;
  }
  static constexpr TaskType kType = make_type();

  Call stored;
};

/// Makes the record of a task that has not been launched. `options` may be null.
template <class Result, class... Parts>
TaskWithResult<Result>& make_task(const TaskOptions* options, Parts&&... parts) {
  using Record = TaskWithCall<Result, std::tuple<std::decay_t<Parts>...>>;
  static_assert(alignof(Record) <= kBlockAlignment, "the callable is aligned too strictly");

  const std::string_view name = options != nullptr ? options->name : std::string_view();
  constexpr std::size_t kNameOffset = sizeof(Record) + Record::Shown::kSignature.snapshot_size;
  const std::size_t bytes = kNameOffset + (name.empty() ? 0 : name.size() + 1);
  const std::size_t aligned = (bytes + alignof(Record) - 1) / alignof(Record) * alignof(Record);
  const std::uint8_t size_class =
      Record::kIsStackless ? tight_size_class_for(aligned) : size_class_for(bytes);
  void* const block = allocate_block(size_class, bytes);
  try {
    Record& task = *new (block) Record(size_class, std::forward<Parts>(parts)...);
    if constexpr (kNameOffset > sizeof(Record)) {
      Record::Shown::take(Record::shown(task.stored),
                          static_cast<std::byte*>(block) + sizeof(Record));
    }
    if (!name.empty()) {
      char* const text = static_cast<char*>(block) + kNameOffset;
      text[name.copy(text, name.size())] = '\0';
      task.named = true;
    }
    return task;
  } catch (...) {
    free_block(block, size_class);
    throw;
  }
}

/// Takes the place of the above for what a task cannot keep, so that the compiler reports only
/// that.
template <class Result, class... Parts>
  requires(!(std::is_constructible_v<std::decay_t<Parts>, Parts> && ...))
TaskWithResult<Result>& make_task(const TaskOptions* /*options*/, Parts&&... /*parts*/) {
  static_assert(sizeof...(Parts) == 0,
                "a task copies or moves its callable and arguments: capture a Channel or a Mutex "
                "by reference, or pass it by std::ref");
  __builtin_unreachable();
}

/// Schedules the task on `scheduler`, or if that is null on the caller's or the default scheduler.
/// `options` and `scope` may be null; with a scope, the task must be a ChildRecord. If it throws,
/// it has destroyed the task. Its return address is recorded as the place where the task was
/// started, so everything between the user's call and this one is inlined.
[[gnu::noinline]] void launch(TaskRecord& task, SchedulerState* scheduler, Scope* scope,
                              const TaskOptions* options);

void add_handle(JoinableRecord& task) noexcept;
void drop_handle(JoinableRecord& task) noexcept;
[[nodiscard]] bool has_one_handle(JoinableRecord& task) noexcept;

}  // namespace sinew::detail
