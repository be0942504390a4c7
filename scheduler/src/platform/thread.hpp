// OS threads, with the placement and policy that std::thread cannot be given before it starts.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <optional>
#include <vector>

namespace sinew::detail {

/// The cores on which the calling thread may run.
[[nodiscard]] std::vector<int> allowed_cpus();
/// Their number, or less if the process's control group has a smaller quota.
[[nodiscard]] std::size_t usable_cores();
[[nodiscard]] bool has_several_cores() noexcept;

/// How a new thread is to be named, placed and scheduled.
struct ThreadPlan {
  const char* name;
  std::vector<int> cpus;  // empty: as the creator's
  /// For SCHED_FIFO, or 0 for the ordinary policy. Nothing: as the creator's.
  std::optional<int> realtime_priority;
};

class Thread {
 public:
  /// Includes the calling thread in count() for a scope.
  struct Counted {
    Counted() noexcept { ++running; }
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    ~Counted() { --running; }
  };

  Thread() noexcept = default;
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() { join(); }

  /// Calls `(object.*Run)()` on a new thread. Throws std::system_error, naming the cause.
  template <auto Run, class T>
  void start(const ThreadPlan& plan, T& object) {
    const auto entry = [](void* context) -> void* {
      use_precise_timers();
      const Counted counted;
      (static_cast<T*>(context)->*Run)();
      return nullptr;
    };
    start(plan, entry, &object);
  }

  /// How many of these the process has. Never too many, though one may be starting or ending.
  [[nodiscard]] static std::size_t count() noexcept { return running; }
  static void note_fork() noexcept { running = 0; }

  /// Both do nothing if there is no thread.
  void join() noexcept;
  void detach() noexcept;

 private:
  static void use_precise_timers() noexcept;
  void start(const ThreadPlan& plan, void* (*entry)(void*), void* context);

  static inline std::atomic<std::size_t> running{0};

  std::optional<pthread_t> handle_;
};

}  // namespace sinew::detail
