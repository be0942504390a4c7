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
#include <sinew/detail/list.hpp>
#include <sinew/detail/signature.hpp>
#include <sinew/options.hpp>
#include <sinew/wait_queue.hpp>
#include <tuple>

namespace sinew {
class Scope;
}

namespace sinew::detail {

class SchedulerState;
class TaskRegistry;
struct TaskRecord;

/// What depends on the callable's type. A null function has nothing to do.
struct TaskType {
  void (*call)(TaskRecord&);
  void (*destroy_callable)(TaskRecord&) noexcept;
  void (*destroy_result)(TaskRecord&) noexcept;
  Signature signature;
  std::size_t record_size;  // the snapshot follows, and then any name
};

struct InTaskRegistry;
struct InScope;

/// How a task has ended, or `pending` until it has.
enum class TaskOutcome : std::uint8_t { pending, returned, threw, cancelled };

struct TaskRecord : Waiter, Link<InTaskRegistry>, Link<InScope> {
  TaskRecord(const TaskType& task_type, std::uint8_t block_size_class) noexcept
      : Waiter(this_bias()), type(&task_type), size_class(block_size_class) {}

  [[nodiscard]] const std::byte* snapshot() const noexcept {
    return reinterpret_cast<const std::byte*>(this) + type->record_size;
  }
  [[nodiscard]] const char* name() const noexcept {
    return named ? reinterpret_cast<const char*>(snapshot() + type->signature.snapshot_size) : "";
  }

  const TaskType* type;
  SchedulerState* scheduler = nullptr;
  Scope* scope = nullptr;
  /// The only processor that may run it, or null.
  Processor* pinned_to = nullptr;
  /// Null until it first waits.
  TaskRegistry* registry = nullptr;
  /// It has none until it first runs.
  coro::Stack stack;
  std::uint64_t id = 0;
  /// The return address of the call that started it, for dumps.
  std::uintptr_t origin = 0;
  std::exception_ptr error;
  /// The operations that await its end.
  WaitQueue joiners SINEW_GUARDED_BY(lock);
  /// How many Task objects refer to it.
  std::uint32_t handles SINEW_GUARDED_BY(lock) = 0;
  /// 0 means the scheduler's default.
  std::uint32_t stack_size = 0;
  std::atomic<TaskOutcome> outcome{TaskOutcome::pending};
  /// Its error has been rethrown, or its result moved out.
  std::atomic<bool> observed{false};
  std::uint8_t size_class;
  bool joinable : 1 = false;
  /// Its scope has a deadline.
  bool inherits_deadline : 1 = false;
  bool daemon : 1 = false;
  bool named = false;
  /// It is in Waiting::probe(), and so still running. A waker clears this instead of making it
  /// ready.
  std::atomic<bool> probing{false};
  /// Counts the reasons why sinew::hook must block the thread instead of parking the task, such as
  /// a signal handler that it is in.
  std::uint16_t must_block = 0;
};

/// The task that `waiter` is part of. Null for a plain thread's waiter, and for null.
inline TaskRecord* as_task(Waiter* waiter) noexcept {
  return waiter != nullptr && waiter->is_task ? static_cast<TaskRecord*>(waiter) : nullptr;
}

/// Between these two, the calling task's hooked calls block its thread instead of parking. They
/// nest.
inline void forbid_parking() noexcept {
  if (TaskRecord* const task = as_task(this_waiter())) ++task->must_block;
}
inline void allow_parking() noexcept {
  TaskRecord* const task = as_task(this_waiter());
  if (task != nullptr && task->must_block > 0) --task->must_block;
}

/// Blocks are recycled by size, from the smallest, which fits a few captures, doubling upwards.
inline constexpr std::size_t kBlockAlignment = 64;
inline constexpr std::size_t kSmallestBlock = 320;
inline constexpr std::uint8_t kSizeClasses = 6;

/// kSizeClasses means too large to recycle.
constexpr std::uint8_t size_class_for(std::size_t bytes) noexcept {
  std::uint8_t size_class = 0;
  while (size_class < kSizeClasses && (kSmallestBlock << size_class) < bytes) ++size_class;
  return size_class;
}

void* allocate_block(std::uint8_t size_class, std::size_t bytes);
void free_block(void* block, std::uint8_t size_class) noexcept;

template <class T>
struct TaskWithResult : TaskRecord {
  using TaskRecord::TaskRecord;
  static void destroy_result(TaskRecord& task) noexcept {
    static_cast<TaskWithResult&>(task).result().~T();
  }
  static constexpr auto kDestroyResult =
      std::is_trivially_destructible_v<T> ? nullptr : &destroy_result;

  T& result() noexcept { return *std::launder(reinterpret_cast<T*>(storage)); }
  alignas(T) std::byte storage[sizeof(T)];  // NOLINT(modernize-avoid-c-arrays)
};

template <>
struct TaskWithResult<void> : TaskRecord {
  using TaskRecord::TaskRecord;
  static constexpr std::nullptr_t kDestroyResult = nullptr;
};

/// `Call` is a tuple of the callable and its arguments. Result is void where nobody can ask for it.
template <class Result, class Call>
struct TaskWithCall final : TaskWithResult<Result> {
  template <class... Parts>
  explicit TaskWithCall(std::uint8_t block_size_class, Parts&&... parts)
      : TaskWithResult<Result>(kType, block_size_class), stored(std::forward<Parts>(parts)...) {}
  ~TaskWithCall() = delete;  // its parts end at different times

  static void call(TaskRecord& task) {
    auto& self = static_cast<TaskWithCall&>(task);
    const auto invoke = [](auto&... parts) -> decltype(auto) {
      return std::invoke(std::move(parts)...);
    };
    if constexpr (std::is_void_v<Result>) {
      static_cast<void>(std::apply(invoke, self.stored));
    } else {
      new (self.storage) Result(std::apply(invoke, self.stored));
    }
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

  static constexpr TaskType kType{
      .call = call,
      .destroy_callable = std::is_trivially_destructible_v<Call> ? nullptr : &destroy_callable,
      .destroy_result = TaskWithResult<Result>::kDestroyResult,
      .signature = Shown::kSignature,
      .record_size = sizeof(TaskWithCall)};

  Call stored;
};

/// Makes the record of a task that has not been launched. `options` may be null.
template <class Result, class... Parts>
TaskRecord& make_task(const TaskOptions* options, Parts&&... parts) {
  using Record = TaskWithCall<Result, std::tuple<std::decay_t<Parts>...>>;
  static_assert(alignof(Record) <= kBlockAlignment, "the callable is aligned too strictly");

  const std::string_view name = options != nullptr ? options->name : std::string_view();
  constexpr std::size_t kNameOffset = sizeof(Record) + Record::Shown::kSignature.snapshot_size;
  const std::size_t bytes = kNameOffset + (name.empty() ? 0 : name.size() + 1);
  const std::uint8_t size_class = size_class_for(bytes);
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

/// Schedules the task on `scheduler`, or if that is null on the caller's or the default scheduler.
/// `options` and `scope` may be null. If it throws, it has destroyed the task. Its return address
/// is recorded as the place where the task was started, so everything between the user's call and
/// this one is inlined.
[[gnu::noinline]] void launch(TaskRecord& task, SchedulerState* scheduler, Scope* scope,
                              const TaskOptions* options);

void add_handle(TaskRecord& task) noexcept;
void drop_handle(TaskRecord& task) noexcept;
[[nodiscard]] bool has_one_handle(TaskRecord& task) noexcept;

}  // namespace sinew::detail
