// What the runner does with the controller's keys and screen: it watches the Power key, and shows a
// failed program's error until the next program starts.
#pragma once

#include <functional>
#include <sinew/hal/robot.hpp>
#include <sinew/script/outcome.hpp>

namespace sinew::script {

/// Calls `pressed` at each press of the Power key, until the caller is cancelled.
void await_power_key(hal::Feed<hal::KeyEvent>::Reader events, const std::function<void()>& pressed);

/// Only one task may use it.
class FrontPanel {
 public:
  explicit FrontPanel(hal::Robot& robot) noexcept : robot_(robot) {}

  /// Forgets the keys that were pressed since the last program, and takes its error off the screen.
  void prepare() noexcept;
  /// Puts an error or a deadlock on the screen.
  void show(const Outcome& outcome);

 private:
  hal::Robot& robot_;
  /// The display, while an error is on it.
  hal::Display* showing_ = nullptr;
};

}  // namespace sinew::script
