// The device through which grading rules see a program's random numbers.
#pragma once

#include <mutex>
#include <optional>
#include <sinew/hal/device.hpp>

namespace sinew::hal {

/// A simulated robot has one. It makes no numbers itself: a program passes its own through it, so
/// that rules can count them, and can replace them to test each branch of the program.
class RandomPort final : public Device {
 public:
  static constexpr std::string_view kKind = "random port";

  struct State {
    std::optional<int> fixed{};
    int last = 0;
    unsigned draws = 0;
  };

  RandomPort() : Device("random") {}

  /// Gives `number`, or the fixed one if there is one.
  int draw(int number) {
    const std::lock_guard lock(mutex_);
    ++state_.draws;
    return state_.last = state_.fixed.value_or(number);
  }
  void fix(int number) {
    const std::lock_guard lock(mutex_);
    state_.fixed = number;
  }
  [[nodiscard]] State state() const {
    const std::lock_guard lock(mutex_);
    return state_;
  }

 private:
  mutable std::mutex mutex_;
  State state_;
};

}  // namespace sinew::hal
