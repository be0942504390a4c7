// Converts between the board's raw numbers and the units that programs use. The curves'
// constructors throw std::invalid_argument, whose text says what their points must be.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

namespace sinew::hal::trik {

using Pair = std::pair<int, int>;

/// Makes a motor's speed proportional to the power asked for.
class PowerCurve {
 public:
  static constexpr int kFull = 100;

  /// `measures` are (power; speed at that power), rising.
  explicit PowerCurve(std::span<const Pair> measures);
  /// Clamps `request` to full power.
  int operator()(int request) const noexcept;

 private:
  std::array<std::int8_t, kFull + 1> powers_{};
};

/// The straight line through two (raw; value) points, not clamped.
class LinearScale {
 public:
  /// The bound on all four numbers, which keeps the arithmetic within 64 bits.
  static constexpr int kLargest = 1'000'000;

  /// The two raw values must differ.
  LinearScale(Pair first, Pair second) noexcept
      : first_(std::move(first)), second_(std::move(second)) {}
  int operator()(int raw) const noexcept;

 private:
  Pair first_;
  Pair second_;
};

/// The hyperbola of a Sharp infrared sensor, through three (centimetres; raw) points.
class SharpCurve {
 public:
  explicit SharpCurve(std::span<const Pair> points);
  int operator()(int raw) const noexcept;

 private:
  std::int64_t shift_;
  std::int64_t scale_;
  std::int64_t offset_;
};

/// From a servo's position to its pulse, in nanoseconds.
struct ServoScale {
  int shortest;
  int middle;
  int longest;
  int lowest_position;
  int highest_position;
  bool inverted;

  /// A position past the range gives a pulse past it.
  [[nodiscard]] std::int64_t pulse(int position) const noexcept;
};

/// A filter that gives the median of the last three values. It starts with two given values.
class MedianOfThree {
 public:
  MedianOfThree(int first, int second) noexcept : older_(first), newer_(second) {}
  int operator()(int value) noexcept;

 private:
  int older_;
  int newer_;
};

[[nodiscard]] int battery_millivolts(int raw) noexcept;

}  // namespace sinew::hal::trik
