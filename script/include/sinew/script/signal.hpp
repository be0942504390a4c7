// Signals and timers, whose handlers run on the thread that connected them.
//
// Only the threads of one running program, and the sources of their signals, may use these.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <sinew/clock.hpp>
#include <sinew/script/datum.hpp>
#include <sinew/task.hpp>

namespace sinew::script {

class Handlers;
class Program;
class Thread;
class Timer;
struct Connection;

using Handler = std::function<void(const Data&)>;

/// An event that handlers can be connected to, with Thread::connect().
class Signal {
 public:
  /// A *source* is a loop that waits for the event and emits the signal. It runs as a task beside
  /// the program's threads, from the first connection until the last one is gone. It has reached
  /// its first wait by the time that the first connect() returns. An error that escapes it fails
  /// the program.
  using Source = std::function<void(Signal&)>;

  explicit Signal(Source source = {}) noexcept : source_(std::move(source)) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal() = default;

  /// Queues a call of each handler for its thread, in the order of connecting. Never waits.
#pragma push_macro("emit")  // Qt's, which would leave the function without a name
#undef emit
  void emit(const Data& arguments = {});
#pragma pop_macro("emit")
  /// Whether it is the signal of a stopped timer, with no call queued or under way.
  [[nodiscard]] bool is_idle() const noexcept;

 private:
  friend Handlers;
  friend Timer;

  const Source source_;
  Task<> source_task_;
  std::list<Connection*> connections_;
  /// The timer that this is the timeout of, or null. Each handler of a timer has at most one call
  /// queued or running.
  const Timer* timer_ = nullptr;
};

/// Emits timeout() once in each interval, without drift, and skips the ticks that a handler is too
/// slow for. Thread::timer() makes one.
class Timer : public std::enable_shared_from_this<Timer> {
 public:
  Timer(Program& program, Duration interval) noexcept;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  /// A connection to it keeps the timer alive.
  [[nodiscard]] std::shared_ptr<Signal> timeout() { return {shared_from_this(), &timeout_}; }

  /// Begins a whole interval, whether or not it was running. Throws std::length_error at the limit.
  void start();
  /// Also drops the latest tick if none of its handlers has begun.
  void stop() noexcept;

  [[nodiscard]] Duration interval() const noexcept { return interval_; }
  /// Restarts it, if it is running.
  void set_interval(AnyDuration interval);
  [[nodiscard]] bool single_shot() const noexcept { return single_shot_; }
  void set_single_shot(bool single_shot) noexcept { single_shot_ = single_shot; }
  /// The time to the next tick; nothing unless it is running.
  [[nodiscard]] std::optional<Duration> remaining() const noexcept;

 private:
  void tick();

  Program& program_;
  Signal timeout_;
  Duration interval_;
  bool single_shot_ = false;
  /// The time of the next tick, while the timer runs.
  std::optional<TimePoint> due_;
  Task<> ticker_;
};

}  // namespace sinew::script
