// The numbers of TRIK Studio's 2D model, in centimetres and degrees.
#pragma once

#include <array>
#include <cmath>
#include <sinew/clock.hpp>
#include <sinew/hal/world.hpp>
#include <string_view>

namespace sinew::hal::sim {

/// Studio's unit of length: its wheel is 16 pixels and 5.6 cm across.
inline constexpr double kPixel = 0.35;

/// The side of the standard robot's square body.
inline constexpr double kBodySide = 50 * kPixel;

/// Where a robot's wheels are, which depends on the size of its body.
struct Drive {
  explicit Drive(Point body)
      // Studio rounds the radius down to whole pixels.
      : wheel_radius(std::floor(8 * body.x / kBodySide + 1e-6) * kPixel),
        track(44 * kPixel * body.y / kBodySide),
        axle_behind_centre(15 * kPixel * body.x / kBodySide) {}

  double wheel_radius;
  double track;
  double axle_behind_centre;
};

/// A wheel's speed for each percent of power.
inline constexpr double kDegreesPerSecondPerPercent = 5.5;
/// How often Studio looks for collisions.
inline constexpr Duration kStep = std::chrono::milliseconds(10);

/// A range sensor sees the nearest solid in a sector.
struct Beam {
  double width;
  double range;
};
inline constexpr Beam kInfraredBeam{.width = 5, .range = 80};
inline constexpr Beam kSonarBeam{.width = 20, .range = 300};

inline constexpr double kLidarRange = 400;

/// A touch sensor is a circle ahead of its place.
inline constexpr double kTouchAhead = 7.5 * kPixel;
inline constexpr double kTouchRadius = 8 * kPixel;

/// The sides, in pixels, of the squares of floor that these see.
inline constexpr int kLightView = 11;
inline constexpr int kCameraView = 36;
inline constexpr int kColorView = 5;
inline constexpr int kDetectView = 3;

/// What Studio's accelerometer reads along z, in counts.
inline constexpr int kGravity = 4065;

inline constexpr std::array<std::string_view, 4> kMotorPorts{"M1", "M2", "M3", "M4"};
inline constexpr std::array<std::string_view, 4> kEncoderPorts{"E1", "E2", "E3", "E4"};

}  // namespace sinew::hal::sim
