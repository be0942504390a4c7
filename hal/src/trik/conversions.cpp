// These use integer arithmetic, so a result that should be exactly 100 is never truncated to 99.
// The board also has no floating-point unit.
#include "trik/conversions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace sinew::hal::trik {
namespace {

/// Far above any measure or reading, and small enough that products of four fit in 64 bits.
constexpr int kLargestMeasure = 1'000'000;
constexpr int kLargestSharpNumber = 4095;

int saturate(std::int64_t value) noexcept {
  using Limits = std::numeric_limits<int>;
  return static_cast<int>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

bool is_within(Pair pair, int lowest, int highest) noexcept {
  return std::min(pair.first, pair.second) >= lowest &&
         std::max(pair.first, pair.second) <= highest;
}

}  // namespace

PowerCurve::PowerCurve(std::span<const Pair> measures) {
  require(measures.size() >= 2 && measures.front().second == 0 && measures.back().second > 0,
          "two or more (power;speed) pairs, from speed 0 upwards");
  for (std::size_t i = 0; i < measures.size(); ++i) {
    require(is_within(measures[i], 0, kLargestMeasure) && measures[i].first <= kFull,
            "pairs of a power from 0 to 100 and a speed from 0 to 1000000");
    require(i == 0 || (measures[i].first >= measures[i - 1].first &&
                       measures[i].second >= measures[i - 1].second),
            "pairs in rising order of both power and speed");
  }
  // Entry 0 stays 0: a motor that turns only from some power up must still be off when told so.
  auto above = measures.begin();
  for (int request = 1; request < kFull; ++request) {
    const std::int64_t speed = std::int64_t{request} * measures.back().second;  // in hundredths
    while (std::int64_t{above->second} * kFull <= speed) ++above;
    const auto [power, power_speed] = above[-1];
    powers_[static_cast<std::size_t>(request)] = static_cast<std::int8_t>(
        power + (above->first - power) * (speed - std::int64_t{power_speed} * kFull) /
                    (std::int64_t{above->second - power_speed} * kFull));
  }
  powers_.back() = kFull;
}

int PowerCurve::operator()(int request) const noexcept {
  const auto magnitude = static_cast<std::size_t>(std::abs(std::clamp(request, -kFull, kFull)));
  return request < 0 ? -powers_[magnitude] : powers_[magnitude];
}

int LinearScale::operator()(int raw) const noexcept {
  const std::int64_t run = second_.first - first_.first;
  const std::int64_t rise = second_.second - first_.second;
  return saturate((first_.second * run + (std::int64_t{raw} - first_.first) * rise) / run);
}

SharpCurve::SharpCurve(std::span<const Pair> points) {
  constexpr const char* kNeed = "three (centimetres;raw) pairs, from 0 to 4095, on a hyperbola";
  require(points.size() == 3, kNeed);
  for (const Pair& point : points) require(is_within(point, 0, kLargestSharpNumber), kNeed);
  const auto [d1, r1] = std::pair<std::int64_t, std::int64_t>(points[0]);
  const auto [d2, r2] = std::pair<std::int64_t, std::int64_t>(points[1]);
  const auto [d3, r3] = std::pair<std::int64_t, std::int64_t>(points[2]);
  // From d = scale / (r + shift) + offset: (d1 - d2)(r3 - r1)(r2 + shift) equals the same with 2
  // and 3 exchanged. Each result is truncated before the next uses it, as calibrations expect.
  const std::int64_t left = (d1 - d2) * (r3 - r1);
  const std::int64_t right = (d1 - d3) * (r2 - r1);
  require(left != right && r1 != r2, kNeed);
  shift_ = (right * r3 - left * r2) / (left - right);
  require(r1 + shift_ != 0 && std::abs(shift_) <= kLargestMeasure, kNeed);
  scale_ = (d1 - d2) * (r1 + shift_) * (r2 + shift_) / (r2 - r1);
  offset_ = d1 - scale_ / (r1 + shift_);
}

int SharpCurve::operator()(int raw) const noexcept {
  return raw + shift_ == 0 ? 0 : saturate(scale_ / (raw + shift_) + offset_);
}

std::int64_t ServoScale::pulse(int position) const noexcept {
  const std::int64_t centre = (std::int64_t{lowest_position} + highest_position) / 2;
  const std::int64_t range = std::int64_t{highest_position} - lowest_position;
  const std::int64_t turn = inverted ? centre - position : position - centre;
  const std::int64_t span = turn <= 0 ? middle - shortest : longest - middle;
  return (middle * range + 2 * turn * span) / range;
}

int MedianOfThree::operator()(int value) noexcept {
  const int median = std::clamp(value, std::min(older_, newer_), std::max(older_, newer_));
  older_ = std::exchange(newer_, value);
  return median;
}

int battery_millivolts(int raw) noexcept {
  constexpr double kFullScale = 1023;
  constexpr double kReferenceMillivolts = 3300;
  constexpr double kDivider = 9.52 / 2.37;
  return static_cast<int>(std::lround(raw / kFullScale * kReferenceMillivolts * kDivider));
}

}  // namespace sinew::hal::trik
