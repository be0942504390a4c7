// Delivers timed input (key presses, gamepad events and mail) to a simulated robot, each at its
// time.
#pragma once

#include <atomic>
#include <map>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/timed_input.hpp>

namespace sinew::hal::sim {

/// Once it is made, only its timer's callback touches the events.
class InputPlayer {
 public:
  /// Times count from `start`. The robot must outlive it.
  InputPlayer(Robot& robot, std::vector<TimedInput> input, TimePoint start) : robot_(robot) {
    for (TimedInput& one : input) events_.emplace(later(start, one.time), std::move(one.event));
    await_next();
  }

  [[nodiscard]] bool pending() const noexcept { return pending_; }

 private:
  void await_next() {
    pending_ = !events_.empty();
    if (!events_.empty()) timer_.start_at(events_.begin()->first);
  }

  // Each callback delivers one event, so that the tasks which it wakes keep up even if many events
  // have the same time.
  void play_next() {
    std::visit([this](auto& event) { deliver(std::move(event)); }, events_.begin()->second);
    events_.erase(events_.begin());
    await_next();
  }

  void deliver(KeyEvent event) { robot_.keys().report(event.key, event.pressed); }
  void deliver(GamepadEvent event) { robot_.gamepad().report(std::move(event)); }
  void deliver(Mail mail) { robot_.mailbox().deliver(std::move(mail)); }

  Robot& robot_;
  std::multimap<TimePoint, decltype(TimedInput::event)> events_;  // ties stay in order
  std::atomic<bool> pending_{false};
  Timer timer_{[this] { play_next(); }};
};

}  // namespace sinew::hal::sim
