// Gives a robot its timed input.
#pragma once

#include <algorithm>
#include <atomic>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/timed_input.hpp>

namespace sinew::hal::sim {

class InputPlayer {
 public:
  /// Times count from `start`. The robot must outlive it.
  InputPlayer(Robot& robot, std::vector<TimedInput> input, TimePoint start)
      : robot_(robot), input_(std::move(input)), start_(start) {
    std::ranges::stable_sort(input_, {}, &TimedInput::time);
    if (pending()) timer_.start_at(due());
  }

  [[nodiscard]] bool pending() const noexcept { return next_ < input_.size(); }

 private:
  [[nodiscard]] TimePoint due() const { return later(start_, input_[next_].time); }

  // One event to a call, so that the tasks which it wakes keep up with any number at one time.
  void play_next() {
    std::visit([this](auto& event) { deliver(std::move(event)); }, input_[next_].event);
    ++next_;
    if (pending()) timer_.start_at(due());
  }

  void deliver(KeyEvent event) { robot_.keys().report(event.key, event.pressed); }
  void deliver(GamepadEvent event) { robot_.gamepad().report(std::move(event)); }
  void deliver(Mail mail) { robot_.mailbox().deliver(std::move(mail)); }

  Robot& robot_;
  std::vector<TimedInput> input_;
  TimePoint start_;
  std::atomic<std::size_t> next_{0};
  Timer timer_{[this] { play_next(); }};
};

}  // namespace sinew::hal::sim
