// A task that lasts as long as an object does.
#pragma once

#include <sinew/cancel.hpp>
#include <sinew/scheduler.hpp>

namespace sinew::serve {

/// Declare it after whatever its task uses. An error that escapes the task is printed.
class Background {
 public:
  Background(Scheduler& scheduler, TaskOptions options, std::function<void()> work) {
    options.daemon = true;
    task_ = scheduler.spawn(options, std::move(work));
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() {
    task_.cancel();
    const Shield shield;
    wait(task_.ending());
  }

  /// Waits for the task to end by itself.
  void await_end() const { wait(task_.ending()); }
  [[nodiscard]] bool done() const { return task_.done(); }

 private:
  Task<> task_;
};

}  // namespace sinew::serve
