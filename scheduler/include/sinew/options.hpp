// How to configure a scheduler and a task. Both are made with designated initialisers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <sinew/coro/stack.hpp>
#include <string_view>
#include <vector>

namespace sinew {

/// 256 KiB or, in a program that is linked with sinew::hook, the size of a thread's stack.
[[nodiscard]] std::size_t default_stack_size() noexcept;

struct Options {
  /// How many tasks run at once. 0: one for each entry of `cpus`, or else for each usable core.
  std::size_t processors = 0;
  /// While processors are stuck in blocking calls, more are added up to this number. For long
  /// computations they are added only up to twice the usable cores, or twice `processors` if that
  /// is more. 0: `processors` if that was given, and otherwise 4,096.
  std::size_t max_processors = 0;
  std::size_t stack_size = default_stack_size();
  /// Time starts at 0 and jumps to the next deadline whenever no task is ready and no blocking()
  /// call is in flight. A yield takes 1 µs. Means one processor.
  bool virtual_time = false;
  /// Shuffles the order of ready tasks of equal priority, repeatably. Means one processor.
  std::optional<std::uint64_t> seed{};
  /// Binds processor i to core `cpus[i % cpus.size()]`.
  std::vector<int> cpus{};
  /// From 1 to 98 runs the processors under SCHED_FIFO, which needs CAP_SYS_NICE or an rlimit.
  int realtime_priority = 0;
  /// The size of the blocking thread pool: how many blocking() calls run at once. Others wait their
  /// turn.
  std::size_t max_helpers = 64;
  /// Lets tasks use the thread_local variables of whichever thread is running them, which makes
  /// switches quicker in a program that has some. No function that waits may then name one, unless
  /// its task is pinned. It has no effect with sinew::hook.
  bool share_thread_locals = false;
};

struct TaskOptions {
  /// Shown in errors, dumps and traces. It is copied.
  std::string_view name{};
  /// 0: the scheduler's.
  std::size_t stack_size = 0;
  /// From 0 to 255; higher runs first. By default that of the task that starts it, or 128.
  std::optional<int> priority{};
  /// Keeps the task on one processor, and so on one thread. Processors take pinned tasks in turn.
  bool pinned = false;
  /// A daemon does not keep run() or taskmain's process going; it is cancelled at the end.
  bool daemon = false;
  /// Pins the task to this processor, counted from 0.
  std::optional<std::size_t> processor{};
};

}  // namespace sinew
