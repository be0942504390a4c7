// The robot's recent velocities, from which Studio works out what the accelerometer reads.
#pragma once

#include <array>

#include "sim/world/dimensions.hpp"
#include "sim/world/geometry.hpp"

namespace sinew::hal::sim {

/// Holds one sample for each of Studio's steps.
class VelocityHistory {
 public:
  /// Records that the robot has had this velocity since the last call.
  void extend(Duration until, Point velocity) {
    if (until < next_sample_) return;
    const auto due = static_cast<std::size_t>((until - next_sample_) / kStep + 1);
    next_sample_ += static_cast<Duration::rep>(due) * kStep;
    for (std::size_t i = 0; i < std::min(due, samples_.size()); ++i) {
      newest_ = oldest();
      samples_[newest_] = velocity;
    }
  }

  /// The latest velocity less that of 0.48 s before.
  [[nodiscard]] Point change() const { return samples_[newest_] - samples_[oldest()]; }

 private:
  [[nodiscard]] std::size_t oldest() const { return (newest_ + 1) % samples_.size(); }

  std::array<Point, 49> samples_{};
  std::size_t newest_ = 0;
  Duration next_sample_ = kStep;
};

}  // namespace sinew::hal::sim
