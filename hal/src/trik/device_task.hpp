// The tasks that keep a device's stream flowing.
#pragma once

#include <functional>
#include <mutex>
#include <sinew/event.hpp>
#include <sinew/scheduler.hpp>
#include <string_view>

namespace sinew::hal::trik {

/// One task at a time: each begins only when the one before has ended. Any task or thread may call
/// any function.
class Session {
 public:
  explicit Session(Scheduler& scheduler) noexcept : scheduler_(scheduler) {}
  /// Stops it, and waits for its end.
  ~Session();

  /// Does nothing if one runs that has not been stopped. `body` throws nothing but Cancelled.
  void start(std::function<void()> body);
  /// Cancels it. Never waits.
  void stop() noexcept;

 private:
  Scheduler& scheduler_;
  std::mutex mutex_;
  Task<> task_;
  bool stopped_ = true;
};

/// Keeps a device open and read, and opens it again after a failure: it may be plugged back in.
class Pump {
 public:
  struct Calls {
    /// Opens the device and reads it, until it throws.
    std::function<void()> read;
    std::function<void(std::string_view cause)> failed;
    /// After stop(), once the device is closed.
    std::function<void()> stopped = [] {};
  };

  Pump(Scheduler& scheduler, Calls calls);

  /// Neither waits, and start() may be called under a Lock.
  void start() noexcept { starting_.post(); }
  void stop() noexcept;

 private:
  void flow();

  const Calls calls_;
  Session session_;
  Event starting_;
};

}  // namespace sinew::hal::trik
