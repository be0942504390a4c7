// The simulated sensors. Each takes its readings from the model, and has no state of its own.
#include <sinew/hal/simulator.hpp>
#include <sinew/hal/text.hpp>

#include "sim/devices.hpp"
#include "sim/readings.hpp"

namespace sinew::hal::sim {
namespace {

using namespace std::chrono_literals;

// How often the board's devices have a new reading, roughly.
constexpr Duration kSonarPeriod = 100ms;
constexpr Duration kLidarPeriod = 100ms;
constexpr Duration kFramePeriod = 33ms;

/// Three charged lithium cells.
constexpr int kMillivolts = 12'000;

/// In the order of SensorType.
constexpr std::array<std::string_view, 5> kTypeNames{"", "sharpGP2Sensor", "sonarSensor",
                                                     "lightSensor", "touchSensor"};

/// A device whose readings come from `take_reading`, which is called with the model locked. It
/// throws InputError for want of a drawing library, a camera or a photo.
template <class Kind>
class Simulated : public Kind {
 public:
  using Reading = typename Kind::Reading;

  Simulated(std::string_view port, Model& model, std::function<Reading()> take_reading,
            Duration period = kStep)
      : Kind(std::string(port)),
        model_(model),
        take_reading_(std::move(take_reading)),
        period_(period) {}

  // Needs no timer, so it also works in clean-up code after the scheduler has begun to stop.
  Reading read() final {
    const Activity activity("read", this->port());
    return call_bus(std::ref(take_reading_));
  }

 protected:
  /// Waits as long as a bus call takes, and then runs `call` with the model locked.
  auto call_bus(auto call) try {
    sleep_for(Simulator::kBusCall);
    const auto lock = model_.lock_and_advance();
    return call();
  } catch (const InputError& cause) {
    throw this->error(cause.what());
  }

  Model& model_;

 private:
  void request(Duration pause) noexcept final { timer_.start(pause + Simulator::kBusCall); }
  [[nodiscard]] Duration period() const noexcept final { return period_ - Simulator::kBusCall; }

  void answer_request() {
    const auto lock = model_.lock_and_advance();
    try {
      this->publish(take_reading_());
    } catch (const InputError& cause) {
      this->fail(cause.what());
    }
  }

  std::function<Reading()> take_reading_;
  Duration period_;
  // At the highest priority, since real hardware does not wait behind tasks.
  Timer timer_{[this] { answer_request(); }, kMaxPriority};
};

/// As in Studio, a raw reading is the reading.
template <class Kind>
class SimulatedScalarMeter : public Simulated<Kind> {
 public:
  using Simulated<Kind>::Simulated;
  int read_raw() final { return this->read(); }
};

class SimulatedSonar final : public SimulatedScalarMeter<Sensor> {
 public:
  using SimulatedScalarMeter::SimulatedScalarMeter;
  [[nodiscard]] Wiring wiring() const noexcept override { return Wiring::digital; }
};

class SimulatedEncoder final : public SimulatedScalarMeter<Encoder> {
 public:
  SimulatedEncoder(std::string_view port, Model& model, Shaft& shaft)
      : SimulatedScalarMeter(port, model, [&shaft] { return shaft.count(); }), shaft_(shaft) {}

  void reset() override {
    call_bus([this] { shaft_.effort = 0; });
  }

 private:
  Shaft& shaft_;
};

class SimulatedGyroscope final : public Simulated<Gyroscope> {
 public:
  explicit SimulatedGyroscope(Model& model)
      : Simulated("boardGyroPort", model, [&model] { return rotation(model); }) {}
  ~SimulatedGyroscope() override { end_calibrations(); }

 private:
  // Studio calibrates at once, and its programs drive off without waiting. So the heading counts
  // from a calibration's beginning, and its end changes nothing.
  void begin_averaging() override { zero_heading(); }
  std::optional<Calibration> end_averaging() override {
    is_ending_calibration_ = true;
    return Calibration{.gravity = {.z = kGravity}};
  }
  // It has no bias, so one from a real robot must not make it drift.
  void adopt(const Calibration& /*calibration*/) override {
    if (!std::exchange(is_ending_calibration_, false)) zero_heading();
  }

  void zero_heading() {
    const auto lock = model_.lock_and_advance();
    model_.zero_heading = model_.chassis.heading();
  }

  bool is_ending_calibration_ = false;
};

template <class Kind>
class SimulatedAnalyser : public Simulated<Kind> {
 public:
  SimulatedAnalyser(std::string_view port, Model& model, typename Kind::Reading (*see)(Model&))
      : Simulated<Kind>(port, model, [&model, see] { return see(model); }, kFramePeriod) {}

  void init(bool /*preview*/) final { sleep_for(Simulator::kBusCall); }
};

template <class Kind>
class SimulatedTracker final : public SimulatedAnalyser<Kind> {
 public:
  using SimulatedAnalyser<Kind>::SimulatedAnalyser;

  void detect() override {
    this->call_bus([&model = this->model_] { model.camera_target = center_color(model); });
  }
  [[nodiscard]] ColorRange target() const override {
    const auto lock = this->model_.lock_and_advance();
    return range_around(this->model_.camera_target);
  }
  void restore() noexcept override {
    const auto lock = this->model_.lock_and_advance();
    this->model_.camera_target = kBlack;
  }
};

class SimulatedCamera final : public Simulated<Camera> {
 public:
  SimulatedCamera(std::string_view port, Model& model)
      : Simulated(port, model, [&model] { return take_photo(model); }, kFramePeriod) {}

  void restore() noexcept override {
    const auto lock = model_.lock_and_advance();
    if (model_.photos) model_.photos->rewind();
  }
};

// A program for the board may count on any mode of either port, so every one is there at once.
void attach_camera(Robot& robot, Model& model, std::string_view port) {
  robot.attach(std::make_unique<SimulatedTracker<LineSensor>>(port, model, read_line_sensor),
               "lineSensor");
  robot.attach_beside(
      std::make_unique<SimulatedTracker<ObjectSensor>>(port, model, read_object_sensor),
      "objectSensor");
  robot.attach_beside(
      std::make_unique<SimulatedAnalyser<ColorSensor>>(port, model, read_color_sensor),
      "colorSensor");
  robot.attach_beside(std::make_unique<SimulatedCamera>(port, model), "photo");
}

}  // namespace

void attach_built_in_sensors(Robot& robot, Model& model) {
  for (std::size_t i = 0; i < kEncoderPorts.size(); ++i) {
    robot.attach(std::make_unique<SimulatedEncoder>(kEncoderPorts[i], model, model.shafts[i]),
                 "encoder95");
  }
  robot.attach(std::make_unique<SimulatedScalarMeter<Battery>>("battery", model,
                                                               [] { return kMillivolts; }));
  robot.attach(std::make_unique<Simulated<Accelerometer>>(
      "boardAccelPort", model, [&model] { return acceleration(model); }));
  robot.attach(std::make_unique<SimulatedGyroscope>(model));
  if (!model.world.equipment || model.world.equipment->lidar) {
    robot.attach(std::make_unique<Simulated<Lidar>>(
        "lidarPort", model, [&model] { return scan(model); }, kLidarPeriod));
  }
  for (const char* const port : {"video1", "video2"}) attach_camera(robot, model, port);
}

std::unique_ptr<Device> make_sensor(Model& model, const std::string& port, std::string_view type) {
  const auto kind = find_name<SensorType>(kTypeNames, type).value_or(SensorType::none);
  if (kind == SensorType::none) return nullptr;
  const auto placed = model.world.sensors.find(port);
  const SensorMount mount{kind, placed != model.world.sensors.end()
                                    ? placed->second.pose
                                    : Pose{{model.world.body_size.x / 2, 0}}};
  {
    const auto lock = model.lock_and_advance();
    model.mounts.emplace(port, mount);
  }
  if (mount.type == SensorType::sonar) {
    return std::make_unique<SimulatedSonar>(port, model, make_reader(model, mount), kSonarPeriod);
  }
  return std::make_unique<SimulatedScalarMeter<Sensor>>(port, model, make_reader(model, mount));
}

std::string_view type_name(SensorType type) {
  return kTypeNames.at(static_cast<std::size_t>(type));
}

}  // namespace sinew::hal::sim
