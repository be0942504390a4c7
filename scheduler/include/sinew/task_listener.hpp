// Callbacks for the creation, switches and end of every task, for profilers and tracers.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace sinew {

namespace detail {
struct TaskRecord;
extern std::atomic<bool> someone_listens;
[[gnu::always_inline]] inline bool is_listened_to() noexcept {
  return __builtin_expect(someone_listens.load(std::memory_order_relaxed), 0);
}
}  // namespace detail

/// A listener's view of a task. It is valid only during the call that receives it.
class TaskInfo {
 public:
  explicit TaskInfo(const detail::TaskRecord& task) noexcept : task_(task) {}

  /// Unique within the process.
  [[nodiscard]] std::uint64_t id() const noexcept;
  [[nodiscard]] std::string_view name() const noexcept;
  [[nodiscard]] int priority() const noexcept;
  /// As a dump shows it: `transfer(3, "savings")`.
  [[nodiscard]] std::string call() const;

 private:
  const detail::TaskRecord& task_;
};

/// Override the callbacks that you need, and register the listener with a Listening. The calls come
/// one at a time, on the thread where the event happens, so now() gives the event's time. They must
/// not wait, start a task, throw, or make or destroy a Listening.
class TaskListener {
 public:
  virtual void on_create(const TaskInfo& /*task*/) {}
  /// The task starts or resumes, on the processor with that index in its scheduler.
  virtual void on_resume(const TaskInfo& /*task*/, std::size_t /*processor*/) {}
  /// `wait` is as in a dump, such as "to lock mutex 0x55d0", and is empty for a yield.
  virtual void on_suspend(const TaskInfo& /*task*/, std::string_view /*wait*/) {}
  /// Called before any join of the task returns.
  virtual void on_end(const TaskInfo& /*task*/) {}
  /// See Activity.
  virtual void on_activity(const TaskInfo& /*task*/, std::string_view /*what*/) {}
  virtual void on_activity_end(const TaskInfo& /*task*/) {}

 protected:
  ~TaskListener() = default;
};

/// Registers a listener for as long as this exists. It receives the events of every scheduler,
/// including those of tasks that began earlier. Meanwhile every switch takes the slow path; with no
/// listener there is no cost.
class [[nodiscard]] Listening {
 public:
  explicit Listening(TaskListener& listener);
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;
  /// Waits for a call that is in progress.
  ~Listening();

 private:
  TaskListener& listener_;
};

/// Names a stretch of a task's work for listeners, and so in traces:
///
/// `Activity reading("read", port);`
class [[nodiscard]] Activity {
 public:
  explicit Activity(std::string_view action, std::string_view subject = {}) noexcept
      : is_heard_(detail::is_listened_to() && begin(action, subject)) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() {
    if (is_heard_) end();
  }

 private:
  static bool begin(std::string_view action, std::string_view subject) noexcept;
  static void end() noexcept;

  bool is_heard_;
};

}  // namespace sinew
