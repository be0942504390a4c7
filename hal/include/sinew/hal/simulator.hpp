// A simulated two-wheeled robot. docs/teaching/simulator.md gives the model.
#pragma once

#include <memory>
#include <sinew/hal/report.hpp>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/timed_input.hpp>
#include <sinew/hal/world.hpp>

namespace sinew::hal {

namespace sim {
class InputPlayer;
class Model;
}  // namespace sim

struct SimulatorOptions {
  /// Decides the noise, in a world that has any.
  std::uint64_t seed = 0;
  /// In any order.
  std::vector<TimedInput> input{};
  /// Sensors and servos by port, in place of the standard ones: the types of Robot::configure().
  /// The world's sensors replace these in turn. Entries for other devices' ports are ignored.
  std::map<std::string, std::string> devices{};
  /// What scripts get from the lidar and the gyroscope. C++ code reads the same either way.
  Units script_units = Units::studio;
  /// If set, the camera gives this folder's JPEG and PNG files in place of the floor: one for each
  /// photo, in order of name, and then the first again.
  std::optional<std::string> photo_folder{};
  /// Types of servo by name, besides the standard ones, for `devices` and Robot::configure().
  std::map<std::string, Servo::Range> servo_types{};
};

enum class PictureFormat : std::uint8_t { svg, png };

/// By the ending of the name. Throws InputError unless that is ".svg" or ".png".
[[nodiscard]] PictureFormat picture_format(const std::string& path);

/// Moves by the clock, virtual or real, of the scheduler whose task makes it. It has no task of its
/// own, and costs nothing while idle. In virtual time, keep other schedulers' tasks away from it.
///
/// It has the devices of TRIK's standard configuration, a marker and a RandomPort. It applies no
/// grading rules and keeps no replay: a Checker and a Replay do.
class Simulator {
 public:
  /// What each reading or command takes. A loop that only polls therefore still lets time pass.
  static constexpr Duration kBusCall = std::chrono::microseconds(500);

  /// Throws DeviceError if a wheel's port has no motor, both wheels have the same, or a sensor's
  /// port has another device. Throws InputError if the folder of photos has none.
  explicit Simulator(World world = {}, SimulatorOptions options = {});
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  [[nodiscard]] Robot& robot() noexcept { return robot_; }
  [[nodiscard]] const World& world() const noexcept;

  /// Of the body's centre, with a heading from -180 to 180.
  [[nodiscard]] Pose pose() const;
  /// How often the robot has run into a wall. Pushing on against one counts once.
  [[nodiscard]] int collisions() const;
  /// Whether some of the timed input is still to come.
  [[nodiscard]] bool input_pending() const noexcept;

  // The run so far. Robot::reset() clears the display and the LED, so take these before it.

  [[nodiscard]] Report report() const;
  /// The bytes of a file that shows the world, the path, the robot and its display.
  [[nodiscard]] std::string picture(PictureFormat format) const;
  /// Throws InputError if the file cannot be written.
  void save_picture(const std::string& path) const;

 private:
  friend class Checker;
  friend class Replay;

  std::unique_ptr<sim::Model> model_;
  Robot robot_;
  std::unique_ptr<sim::InputPlayer> player_;
};

}  // namespace sinew::hal
