// `mutex_` guards the deadline, and is held while the robot is halted: once feed() or tripped() has
// seen a trip, the halt is complete. Feeding only moves the deadline and wakes nobody. The watcher
// wakes at the old deadline, sees the new one, and sleeps again.
#include <pthread.h>

#include <condition_variable>
#include <sinew/hal/robot.hpp>
#include <sinew/task.hpp>
#include <thread>

#include "device/clock.hpp"

namespace sinew::hal {

class Watchdog::Watch {
 public:
  Watch(Robot& robot, Duration period) : robot_(robot), period_(period) {
    if (period == Duration::zero()) throw DeviceError("a watchdog's period must be positive");
    if (runs_in_real_time()) {
      thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
      raise_above_caller();
    } else {
      // Virtual time stands still while a task hangs, and so do the motors.
      timer_.emplace([this] { on_timer(); }, kMaxPriority).start_at(deadline_);
    }
  }

  void feed() {
    const std::lock_guard lock(mutex_);
    const TimePoint present = timer_ && !current_processor() ? fed_ : now();
    if (check(present)) {
      const auto length = std::chrono::ceil<std::chrono::milliseconds>(period_).count();
      throw DeviceError("the watchdog went unfed for " + std::to_string(length) +
                        " ms, and has halted the robot");
    }
    fed_ = present;
    deadline_ = later(present, period_);
  }

  bool tripped() {
    const std::lock_guard lock(mutex_);
    return tripped_;
  }

 private:
  // The watcher inherits its creator's priority, and a SCHED_FIFO thread never yields its core to
  // an equal.
  void raise_above_caller() {
    int policy = SCHED_OTHER;
    sched_param parameters{};
    pthread_getschedparam(pthread_self(), &policy, &parameters);
    if (policy != SCHED_FIFO) return;
    ++parameters.sched_priority;
    if (pthread_setschedparam(thread_.native_handle(), policy, &parameters) != 0) {
      throw DeviceError("a watchdog needs a real-time priority above its program's, and " +
                        std::to_string(parameters.sched_priority) + " is not allowed");
    }
  }

  // Halts again in each period, in case the robot is released while the program still hangs.
  bool check(TimePoint present) {
    if (present >= deadline_) {
      tripped_ = true;
      deadline_ = later(present, period_);
      robot_.halt();
    }
    return tripped_;
  }

  void watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      check(now());
      const TimePoint deadline = deadline_;
      stop_requested_.wait_until(lock, stop, deadline, [] { return false; });
    }
  }

  void on_timer() {
    const std::lock_guard lock(mutex_);
    check(now());
    if (timer_) timer_->start_at(deadline_);
  }

  Robot& robot_;
  const Duration period_;
  std::mutex mutex_;
  std::condition_variable_any stop_requested_;
  TimePoint fed_ = now();
  TimePoint deadline_ = later(fed_, period_);
  bool tripped_ = false;
  std::optional<Timer> timer_;
  std::jthread thread_;
};

Watchdog::Watchdog(Robot& robot, AnyDuration period)
    : watch_(std::make_unique<Watch>(robot, period.value())) {}
Watchdog::Watchdog(Watchdog&&) noexcept = default;
Watchdog& Watchdog::operator=(Watchdog&&) noexcept = default;
Watchdog::~Watchdog() = default;

void Watchdog::feed() { watch_->feed(); }

bool Watchdog::tripped() const { return watch_->tripped(); }

}  // namespace sinew::hal
