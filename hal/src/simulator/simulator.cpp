// The simulated devices, and the model that they share.
//
// The model moves only when it is looked at: whoever takes its mutex first brings it up to the
// present, so powers change at exactly the time of their commands. Nothing waits under that mutex.
// It is taken after a motor's and before a gauge's lock.
#include <algorithm>
#include <cmath>
#include <sinew/cancel.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/task.hpp>
#include <sinew/timer.hpp>

#include "simulator/chassis.hpp"

namespace sinew::hal {
namespace {

/// A motor and its encoder.
struct Shaft {
  int power = 0;
  /// Power times nanoseconds. These add up exactly, so a count does not depend on when it was read.
  double effort = 0;

  [[nodiscard]] double speed() const { return power * kDegreesPerSecondPerPercent; }
  [[nodiscard]] int count() const {
    const double turned = effort * kDegreesPerSecondPerPercent / 1e9;
    return static_cast<int>(static_cast<std::int64_t>(turned));  // wraps, as a counter does
  }
};

bool runs_in_real_time() {
  const TimePoint before = std::chrono::steady_clock::now();
  const TimePoint present = now();
  return before <= present && present <= std::chrono::steady_clock::now();
}

}  // namespace

class Simulator::Model {
 public:
  explicit Model(const World& world)
      : chassis(world), left_(shaft_at(world.left_wheel)), right_(shaft_at(world.right_wheel)) {}

  /// Locks the model and brings it up to the present.
  [[nodiscard]] std::unique_lock<std::mutex> present() {
    std::unique_lock lock(mutex_);
    // A plain thread cannot read a virtual clock, so it acts at the model's own time.
    if (!real_time_ && !current_processor()) return lock;
    const Duration passed = now() - time_;
    if (passed <= Duration::zero()) return lock;
    time_ += passed;
    for (Shaft& shaft : shafts) shaft.effort += shaft.power * static_cast<double>(passed.count());
    chassis.drive(left_.speed(), right_.speed(), std::chrono::duration<double>(passed).count());
    return lock;
  }

  Chassis chassis;
  std::array<Shaft, kMotorPorts.size()> shafts{};

 private:
  const Shaft& shaft_at(std::string_view port) const {
    static constexpr Shaft kUndriven;
    const auto* const found = std::ranges::find(kMotorPorts, port);
    return found != kMotorPorts.end()
               ? shafts[static_cast<std::size_t>(found - kMotorPorts.begin())]
               : kUndriven;
  }

  std::mutex mutex_;
  const Shaft& left_;
  const Shaft& right_;
  const bool real_time_ = runs_in_real_time();
  TimePoint time_ = now();
};

namespace {

using Model = Simulator::Model;

class SimulatedMotor final : public Motor {
 public:
  SimulatedMotor(std::string_view port, Model& model, Shaft& shaft)
      : Motor(std::string(port)), model_(model), shaft_(shaft) {}

 private:
  void write(int power) noexcept override {
    const auto lock = model_.present();
    shaft_.power = power;
  }
  void flush() override { sleep_for(Simulator::kBusCall); }

  Model& model_;
  Shaft& shaft_;
};

/// A sensor or encoder whose readings come from `Measure`, which is called with the model locked.
template <class Kind, class Measure>
class SimulatedGauge : public Kind {
 public:
  SimulatedGauge(std::string_view port, Model& model, Measure measure)
      : Kind(std::string(port)), model_(model), measure_(measure) {}

  // Needs no timer, so it also works in clean-up code after the scheduler has begun to stop.
  int read() final {
    sleep_for(Simulator::kBusCall);
    const auto lock = model_.present();
    return measure_();
  }

 protected:
  Model& model_;
  Measure measure_;

 private:
  void request(Duration pause) noexcept final { timer_.start(pause + Simulator::kBusCall); }

  void answer_request() {
    const auto lock = model_.present();
    this->publish(measure_());
  }

  // Hardware does not wait its turn behind tasks.
  Timer timer_{[this] { answer_request(); }, kMaxPriority};
};

struct Distance {
  const Chassis& chassis;
  RangeFinder finder;
  int operator()() const { return static_cast<int>(std::lround(chassis.measure(finder))); }
};

struct Count {
  Shaft& shaft;
  int operator()() const { return shaft.count(); }
};

class SimulatedEncoder final : public SimulatedGauge<Encoder, Count> {
 public:
  using SimulatedGauge::SimulatedGauge;

  void reset() override {
    sleep_for(Simulator::kBusCall);
    const auto lock = model_.present();
    measure_.shaft.effort = 0;
  }
};

std::map<std::string, SensorMount> sensors_of(const World& world) {
  constexpr Pose kFront{.position = {kBodySide / 2, 0}};
  std::map<std::string, SensorMount> sensors = world.sensors;
  for (const char* port : {"A1", "A2"}) sensors.insert({port, {SensorType::infrared, kFront}});
  for (const char* port : {"D1", "D2", "D3"}) sensors.insert({port, {SensorType::sonar, kFront}});
  return sensors;
}

}  // namespace

Simulator::Simulator(const World& world) : model_(std::make_unique<Model>(world)) {
  for (std::size_t i = 0; i < kMotorPorts.size(); ++i) {
    Shaft& shaft = model_->shafts[i];
    robot_.attach(std::make_unique<SimulatedMotor>(kMotorPorts[i], *model_, shaft));
    robot_.attach(std::make_unique<SimulatedEncoder>(kEncoderPorts[i], *model_, Count{shaft}));
  }
  for (const std::string& port : {world.left_wheel, world.right_wheel}) {
    if (!port.empty()) robot_.motor(port);
  }
  for (const auto& [port, mount] : sensors_of(world)) {
    if (mount.type == SensorType::none) continue;
    const Beam beam = mount.type == SensorType::sonar ? kSonarBeam : kInfraredBeam;
    robot_.attach(std::make_unique<SimulatedGauge<Sensor, Distance>>(
        port, *model_, Distance{model_->chassis, {mount.pose, beam}}));
  }
}

Simulator::~Simulator() = default;

Pose Simulator::pose() const {
  const auto lock = model_->present();
  return model_->chassis.pose();
}

int Simulator::collisions() const {
  const auto lock = model_->present();
  return model_->chassis.collisions();
}

}  // namespace sinew::hal
