// A simulated two-wheeled robot. docs/robot.md gives the model.
#pragma once

#include <memory>
#include <sinew/hal/robot.hpp>
#include <sinew/hal/world.hpp>

namespace sinew::hal {

/// Moves by the clock, virtual or real, of the scheduler whose task makes it. It has no task of its
/// own, and costs nothing while idle. In virtual time, keep other schedulers' tasks away from it.
///
/// It has motors M1 to M4 with encoders E1 to E4, infrared sensors A1 and A2 and sonars D1 to D3.
/// Sensors that the world does not place look forward from the middle of the front edge.
class Simulator {
 public:
  /// What each reading or command takes. A loop that only polls therefore still lets time pass.
  static constexpr Duration kBusCall = std::chrono::microseconds(500);

  /// Throws DeviceError if a wheel's port has no motor, or a sensor's port has another device.
  explicit Simulator(const World& world = {});
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  [[nodiscard]] Robot& robot() noexcept { return robot_; }

  /// Of the body's centre, with a heading from -180 to 180.
  [[nodiscard]] Pose pose() const;
  /// How often the robot has run into a wall. Pushing on against one counts once.
  [[nodiscard]] int collisions() const;

  class Model;

 private:
  std::unique_ptr<Model> model_;
  Robot robot_;
};

}  // namespace sinew::hal
