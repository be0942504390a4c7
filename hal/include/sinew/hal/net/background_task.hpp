// A daemon task whose lifetime is that of an object.
#pragma once

#include <sinew/cancel.hpp>
#include <sinew/scheduler.hpp>

namespace sinew::hal::net {

/// Starts a task, and on destruction cancels it and waits for its end. As a member, declare it
/// after everything that the task uses. An exception that escapes the task is printed.
class BackgroundTask {
 public:
  BackgroundTask(Scheduler& scheduler, TaskOptions options, std::function<void()> work) {
    options.daemon = true;
    task_ = scheduler.spawn(options, std::move(work));
  }
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask() {
    task_.cancel();
    const Shield shield;
    wait(task_.ending());
  }

  /// Waits for the task to end by itself.
  void join() const { wait(task_.ending()); }
  [[nodiscard]] bool done() const { return task_.done(); }

 private:
  Task<> task_;
};

}  // namespace sinew::hal::net
