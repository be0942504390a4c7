// A Gyroscope's `mutex_` guards its calibration, and is taken before the `state_mutex_` of an
// IntegratingGyroscope, which guards what the samples change.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <sinew/hal/imu.hpp>
#include <sinew/options.hpp>

namespace sinew::hal {
namespace {

using Quaternion = std::array<double, 4>;

constexpr double kMillidegreesPerRadian = 180'000 / std::numbers::pi;
/// TRIK counts the controller as flat while its unit gravity vector is this near to z.
constexpr double kFlat = 0.2;
/// Samples normally come a hundred times as often. After a longer gap the sensor was absent or the
/// clock was set, so one sample's rate is not integrated over that time.
constexpr Duration kLongestGap = std::chrono::seconds(1);

Quaternion operator*(const Quaternion& a, const Quaternion& b) {
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

Quaternion normalised(Quaternion q) {
  const double length = std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  for (double& part : q) part /= length;
  return q;
}

/// `axis` is 1, 2 or 3 for x, y or z.
Quaternion turn_about(std::size_t axis, double radians) {
  Quaternion q{std::cos(radians / 2)};
  q[axis] = std::sin(radians / 2);
  return q;
}

Axes angles_of(const Quaternion& q) {
  const auto [w, x, y, z] = q;
  const auto millidegrees = [](double radians) {
    return static_cast<int>(std::lround(radians * kMillidegreesPerRadian));
  };
  return {millidegrees(std::asin(std::clamp(2 * (w * x - y * z), -1.0, 1.0))),
          millidegrees(std::atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y))),
          millidegrees(-std::atan2(2 * (x * y + w * z), 1 - 2 * (x * x + z * z)))};
}

}  // namespace

Feed<Calibration>::Next Gyroscope::calibrating(AnyDuration length) {
  Feed<Calibration>::Next end = calibrations_.matching();
  start_calibration(length);
  return end;
}

void Gyroscope::start_calibration(AnyDuration length) {
  // The old timer is destroyed after the mutex is released, because its destructor waits for a
  // callback that may need the mutex.
  auto timer = std::make_unique<Timer>([this] { finish_calibration(); }, kMaxPriority);
  const std::lock_guard lock(mutex_);
  timer_.swap(timer);
  calibrations_.recover();
  begin_averaging();
  averaging_until_ = later(now(), length);
  timer_->start_at(*averaging_until_);
}

void Gyroscope::finish_calibration() {
  const std::lock_guard lock(mutex_);
  if (!averaging_until_ || now() < *averaging_until_) return;
  averaging_until_.reset();
  const std::optional<Calibration> result = end_averaging();
  if (!result) {
    return calibrations_.fail(std::make_exception_ptr(error("no reading came while calibrating")));
  }
  adopt(*result);
  calibration_ = result;
  calibrations_.publish(*result);
}

std::optional<Calibration> Gyroscope::calibration() const {
  const std::lock_guard lock(mutex_);
  return calibration_;
}

void Gyroscope::set_calibration(const Calibration& calibration) {
  const std::lock_guard lock(mutex_);
  adopt(calibration);
  calibration_ = calibration;
}

void Gyroscope::restore() noexcept {
  const std::lock_guard lock(mutex_);
  averaging_until_.reset();
  if (timer_) timer_->cancel();
}

void IntegratingGyroscope::Mean::add(Axes axes) noexcept {
  sum = {sum[0] + axes.x, sum[1] + axes.y, sum[2] + axes.z};
  ++count;
}

Axes IntegratingGyroscope::Mean::value() const noexcept {
  if (count == 0) return {};
  const auto mean = [samples = static_cast<double>(count)](std::int64_t total) {
    return static_cast<int>(std::lround(static_cast<double>(total) / samples));
  };
  return {mean(sum[0]), mean(sum[1]), mean(sum[2])};
}

void IntegratingGyroscope::add_rates(Axes counts, Duration stamp) {
  const std::lock_guard lock(state_mutex_);
  rates_.add(counts);
  const auto rate = [](int count, int bias) {
    return (static_cast<double>(count) - bias) * kMillidegreesPerCount;
  };
  const double x = rate(counts.x, bias_.x);
  const double y = rate(counts.y, bias_.y);
  const double z = rate(counts.z, bias_.z);

  Duration passed = stamp - last_stamp_.value_or(stamp);
  if (passed < Duration::zero() || passed > kLongestGap) passed = {};
  last_stamp_ = stamp;
  const double scale = std::chrono::duration<double>(passed).count() / kMillidegreesPerRadian;
  attitude_ = normalised(attitude_ * turn_about(3, (flat_ ? z : x) * scale) *
                         turn_about(2, y * scale) * turn_about(1, (flat_ ? x : z) * scale));

  const auto whole = [](double value) { return static_cast<int>(std::clamp(value, -2e9, 2e9)); };
  publish({.rates = {whole(x), whole(y), whole(z)},
           .angles = angles_of(attitude_),
           .raw = counts,
           .stamp = stamp});
}

void IntegratingGyroscope::add_gravity(Axes counts) {
  const std::lock_guard lock(state_mutex_);
  gravity_.add(counts);
}

void IntegratingGyroscope::begin_averaging() {
  const std::lock_guard lock(state_mutex_);
  rates_ = gravity_ = {};
}

std::optional<Calibration> IntegratingGyroscope::end_averaging() {
  const std::lock_guard lock(state_mutex_);
  if (rates_.count == 0) return std::nullopt;
  return Calibration{rates_.value(), gravity_.value()};
}

void IntegratingGyroscope::adopt(const Calibration& calibration) {
  const std::lock_guard lock(state_mutex_);
  bias_ = calibration.bias;
  forget_reading();  // the latest reading is from before the angles began again

  // Without an accelerometer there is no gravity, and the controller counts as flat.
  const Axes g = calibration.gravity == Axes{} ? Axes{0, 0, 1} : calibration.gravity;
  const auto [unused, x, y, z] = normalised({0, 1.0 * g.x, 1.0 * g.y, 1.0 * g.z});
  flat_ = std::hypot(x, y, z - 1) < kFlat;
  // The shortest turn that takes gravity to z. Upside down, any level axis will do.
  attitude_ = g.x == 0 && g.y == 0 && g.z < 0 ? Quaternion{0, 1} : normalised({1 + z, y, -x, 0});
}

}  // namespace sinew::hal
