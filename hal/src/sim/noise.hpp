// Seeded noise.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace sinew::hal::sim {

/// The standard library's distributions differ between its versions, and a seed must give the same
/// run everywhere. So this is SplitMix64 and the Box-Muller transform.
class Noise {
 public:
  /// Streams of one seed are unrelated, so that reading a sensor does not change how a motor turns.
  Noise(std::uint64_t seed, std::uint64_t stream) : state_(mix(mix(seed) + stream)) {}

  /// With a mean of zero.
  double gaussian(double variance) {
    const double radius = std::sqrt(-2 * variance * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  /// Above 0, and at most 1.
  double uniform() {
    return static_cast<double>((mix(state_ += 0x9E3779B97F4A7C15) >> 11) + 1) * 0x1p-53;
  }

  std::uint64_t state_;
};

}  // namespace sinew::hal::sim
