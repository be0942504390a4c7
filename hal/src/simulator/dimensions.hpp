// The numbers of TRIK Studio's 2D model, in centimetres and degrees.
#pragma once

#include <array>
#include <string_view>

namespace sinew::hal {

/// Studio's unit of length: its wheel is 16 pixels and 5.6 cm across.
inline constexpr double kPixel = 0.35;

inline constexpr double kBodySide = 50 * kPixel;
inline constexpr double kWheelDiameter = 16 * kPixel;
inline constexpr double kTrack = 44 * kPixel;
inline constexpr double kAxleBehindCentre = 15 * kPixel;
inline constexpr double kDegreesPerSecondPerPercent = 5.5;
/// How often Studio looks for collisions.
inline constexpr double kStepSeconds = 0.01;

/// A range sensor sees the nearest solid in a sector.
struct Beam {
  double width;
  double range;
};
inline constexpr Beam kInfraredBeam{.width = 5, .range = 80};
inline constexpr Beam kSonarBeam{.width = 20, .range = 300};

inline constexpr std::array<std::string_view, 4> kMotorPorts{"M1", "M2", "M3", "M4"};
inline constexpr std::array<std::string_view, 4> kEncoderPorts{"E1", "E2", "E3", "E4"};

}  // namespace sinew::hal
