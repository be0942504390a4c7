// The background tasks that read the devices which send data by themselves, such as keys and lidar.
#pragma once

#include <functional>
#include <mutex>
#include <sinew/event.hpp>
#include <sinew/scheduler.hpp>
#include <string_view>

namespace sinew::hal::trik {

/// A task that can be stopped and started again. Each run begins only when the one before has
/// ended, so two never have the device open at once. Any task or thread may call any function.
class SerialTask {
 public:
  explicit SerialTask(Scheduler& scheduler) noexcept : scheduler_(scheduler) {}
  /// Stops it, and waits for its end.
  ~SerialTask();

  /// Starts a run, unless one is under way that has not been stopped. `body` may throw only
  /// Cancelled.
  void start(std::function<void()> body);
  /// Cancels the present run, without waiting for it.
  void stop() noexcept;

 private:
  Scheduler& scheduler_;
  std::mutex mutex_;
  Task<> task_;
  bool stopped_ = true;
};

/// Keeps a device open and reads it. After a failure it opens the device again, since it may have
/// been plugged back in.
class StreamReader {
 public:
  struct Callbacks {
    /// Opens the device and reads it, until it throws.
    std::function<void()> read;
    std::function<void(std::string_view cause)> failed;
    /// Called after stop(), once the device is closed.
    std::function<void()> stopped = [] {};
  };

  StreamReader(Scheduler& scheduler, Callbacks callbacks);

  /// Neither of these waits. start() only posts an event, so it may be called under a Lock.
  void start() noexcept { starting_.post(); }
  void stop() noexcept;

 private:
  void run();

  const Callbacks callbacks_;
  SerialTask task_;
  Event starting_;
};

}  // namespace sinew::hal::trik
