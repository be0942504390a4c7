// The accelerometer and the gyroscope.
#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <sinew/hal/feed.hpp>
#include <sinew/hal/meter.hpp>
#include <sinew/timer.hpp>

namespace sinew::hal {

struct Axes {
  int x = 0;
  int y = 0;
  int z = 0;
  bool operator==(const Axes&) const = default;
};

struct Acceleration {
  /// In counts, about 4096 to a g. Gravity is along z when the controller lies flat.
  Axes axes{};
  /// When it was measured, from an origin of the device's own.
  Duration stamp{};
};

class Accelerometer : public Meter<Acceleration> {
 public:
  static constexpr std::string_view kKind = "accelerometer";

 protected:
  using Meter::Meter;
};

struct Rotation {
  static constexpr int kFullTurn = 360'000;

  /// In millidegrees a second.
  Axes rates{};
  /// In millidegrees since the last calibration. z is the heading: clockwise, within ±180,000.
  Axes angles{};
  /// The rates in counts, with their bias.
  Axes raw{};
  /// When it was measured, from an origin of the device's own.
  Duration stamp{};
  /// The whole turns clockwise that the heading leaves out. Only the simulator counts them.
  int full_turns = 0;
};

/// What the two sensors read at rest, in counts.
struct Calibration {
  Axes bias{};
  Axes gravity{};
  bool operator==(const Calibration&) const = default;
};

/// A derived class calls end_calibrations() in its destructor.
class Gyroscope : public Meter<Rotation> {
 public:
  static constexpr std::string_view kKind = "gyroscope";
  static constexpr double kMillidegreesPerCount = 8.75;

  /// Averages the sensors for `length`, during which the robot must stand still, and then counts
  /// the angles from zero. Throws DeviceError if no reading came in that time.
  Calibration calibrate(AnyDuration length) {
    const Activity activity("calibrate", port());
    return wait(calibrating(length));
  }
  /// The operation form of calibrate(). The calibration goes on even if this loses its wait.
  Feed<Calibration>::Next calibrating(AnyDuration length);
  /// Starts a calibration without waiting. It replaces one that is under way.
  void start_calibration(AnyDuration length);
  /// Has an event as each calibration ends.
  [[nodiscard]] Feed<Calibration>& calibrations() noexcept { return calibrations_; }

  /// Nothing until there has been one.
  [[nodiscard]] std::optional<Calibration> calibration() const;
  /// Takes the result of an earlier calibration, and counts the angles from zero.
  void set_calibration(const Calibration& calibration);

  /// Gives up a calibration that is under way.
  void restore() noexcept override;

 protected:
  using Meter::Meter;

  /// A calibration calls these three in order. adopt() is also called by set_calibration(). They
  /// must not wait, and calls never overlap.
  virtual void begin_averaging() = 0;
  /// Nothing if there were no readings.
  virtual std::optional<Calibration> end_averaging() = 0;
  virtual void adopt(const Calibration& calibration) = 0;

  void end_calibrations() noexcept { timer_.reset(); }

 private:
  void finish_calibration();

  Feed<Calibration> calibrations_;
  mutable std::mutex mutex_;
  std::optional<Calibration> calibration_;
  std::optional<TimePoint> averaging_until_;
  std::unique_ptr<Timer> timer_;  // on the scheduler of whoever began the last calibration
};

/// A gyroscope that is given a stream of samples, and works out the rest as TRIK's runtime does.
class IntegratingGyroscope : public Gyroscope {
 public:
  ~IntegratingGyroscope() override { end_calibrations(); }

 protected:
  explicit IntegratingGyroscope(std::string port) noexcept
      : Gyroscope(std::move(port), Delivery::streamed) {}

  /// Counts about the controller's own axes. Publishes a reading. Any thread may call these two.
  void add_rates(Axes counts, Duration stamp);
  /// The accelerometer's counts, which only a calibration uses.
  void add_gravity(Axes counts);

 private:
  struct Mean {
    std::array<std::int64_t, 3> sum{};
    std::int64_t count = 0;

    void add(Axes axes) noexcept;
    [[nodiscard]] Axes value() const noexcept;
  };

  void begin_averaging() final;
  std::optional<Calibration> end_averaging() final;
  void adopt(const Calibration& calibration) final;

  std::mutex state_mutex_;
  Mean rates_;
  Mean gravity_;
  Axes bias_;
  /// Whether the controller lay flat at the last calibration. If not, x and z are exchanged.
  bool flat_ = false;
  std::array<double, 4> attitude_{1, 0, 0, 0};  // a quaternion: w, x, y, z
  std::optional<Duration> last_stamp_;
};

}  // namespace sinew::hal
