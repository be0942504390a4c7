// How the checker and the replay follow a run.
#pragma once

#include <sinew/hal/outputs.hpp>

#include "device/display_change.hpp"

namespace sinew::hal::sim {

/// A call must not wait or use a device. Nor may it advance the model: that would split a step of
/// the robot's motion in two, and so a run would depend on whether it is observed.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// After each step, with the model locked.
  virtual void stepped() {}
  /// These two come with only the device locked.
  virtual void display_changed(const DisplayChange& change) = 0;
  virtual void led_changed(Led::Light light) = 0;
};

}  // namespace sinew::hal::sim
