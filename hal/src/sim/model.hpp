// The state of a simulated robot and its world.
//
// The model advances lazily: whoever locks its mutex first brings it up to the present, so a
// motor's power changes at exactly the time of its command. Nothing waits while holding that mutex.
// It is locked after a device's own mutex, and before a meter's lock.
#pragma once

#include <mutex>

#include "sim/chassis.hpp"
#include "sim/floor.hpp"
#include "sim/noise.hpp"
#include "sim/photo_folder.hpp"
#include "sim/run_history.hpp"
#include "sim/run_observer.hpp"
#include "sim/velocity_history.hpp"

namespace sinew::hal::sim {

/// A motor and its encoder.
struct Shaft {
  int power = 0;
  bool was_powered = false;
  /// The noise of this step, as a factor on the power.
  double gain = 1;
  /// The integral of power over time, in percent times nanoseconds. Whole numbers add up exactly,
  /// so an encoder's count does not depend on when it was read.
  double effort = 0;

  /// The power with its noise. As in Studio, that is a whole percent, and never more than full
  /// power.
  [[nodiscard]] double actual_power() const {
    return gain == 1 ? power : std::clamp(std::round(power * gain), -100.0, 100.0);
  }
  [[nodiscard]] double speed() const { return actual_power() * kDegreesPerSecondPerPercent; }
  [[nodiscard]] int count() const {
    const double turned = effort * kDegreesPerSecondPerPercent / 1e9;
    return static_cast<int>(static_cast<std::int64_t>(turned));  // wraps, as a counter does
  }
};

class Model {
 public:
  Model(World its_world, std::uint64_t seed);

  /// Locks the model and brings it up to the present. Everything but `world`, `observers` and
  /// start() needs that.
  [[nodiscard]] std::unique_lock<std::mutex> lock_and_advance();

  [[nodiscard]] TimePoint start() const { return start_; }
  [[nodiscard]] TimePoint time() const { return start_ + elapsed_; }
  [[nodiscard]] Duration elapsed() const { return elapsed_; }
  /// In degrees a second, clockwise.
  [[nodiscard]] double turn_rate() const;
  /// A sample of noise for a sensor's reading. It is zero unless the world has noisy sensors.
  double jitter(double variance) {
    return world.noisy_sensors ? sensor_noise_.gaussian(variance) : 0;
  }

  /// Fills in the parts of a report that come from the model.
  void describe(Report& report) const;

  const World world;
  const Walls walls{world};
  Floor floor{world};
  Chassis chassis{walls, world};
  std::array<Shaft, kMotorPorts.size()> shafts{};
  Trail trail{world.start.position};
  /// In centimetres a second, along the floor's axes.
  VelocityHistory velocities;

  /// Without one, photos show the floor.
  std::optional<PhotoFolder> photos;
  /// The colour that the camera looks for.
  Color camera_target = kBlack;
  /// The heading at which the gyroscope reads zero. In Studio that is at first the x axis.
  double zero_heading = 0;

  /// The sensors on the ports, with the standard ones.
  std::map<std::string, SensorMount> mounts;
  /// They are added before the robot is used.
  std::vector<std::shared_ptr<RunObserver>> observers;

  std::string last_phrase;
  std::optional<Verdict> verdict;
  HistoryRecorder<Pose> collisions;
  HistoryRecorder<Label> labels;
  HistoryRecorder<Sound> sounds;
  HistoryRecorder<Mail> sent_mail;

 private:
  /// A robot that pushes against a wall creeps up on it in ever shorter steps. Those count as one
  /// collision, until it has driven freely for this long.
  static constexpr Duration kClearOfWall = 10 * kStep;

  [[nodiscard]] const Shaft& shaft_at(std::string_view port) const;
  void advance(Duration until);
  /// Draws new noise for the motors if it is due. Returns how long the present gains still hold.
  Duration vary_gains();
  /// Returns false if the body has stayed where it was.
  bool move_body(Duration length);
  void warn(Report& report) const;

  std::mutex mutex_;
  const Shaft& left_ = shaft_at(world.left_wheel);
  const Shaft& right_ = shaft_at(world.right_wheel);
  const bool real_time_;
  const bool started_in_a_wall_ = chassis.is_in_a_wall();
  const TimePoint start_ = now();
  Duration elapsed_{};
  Duration gains_until_{};
  /// How long the robot has driven since a wall last blocked it.
  Duration clear_run_ = kClearOfWall;
  double distance_ = 0;
  RegionTracker visits_{world.regions};
  Noise motor_noise_;
  Noise sensor_noise_;
};

}  // namespace sinew::hal::sim
