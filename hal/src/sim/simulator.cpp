// Assembles a simulated robot from a world and the options, and answers questions about its run.
#include <sinew/hal/random_port.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/hal/text.hpp>

#include "sim/devices.hpp"
#include "sim/input_player.hpp"
#include "sim/picture.hpp"

namespace sinew::hal {
namespace {

/// A program that polls for input does so at least this often. Studio's do every 100 ms.
constexpr Duration kRecently = std::chrono::seconds(2);

using ServoTypes = std::map<std::string, Servo::Range>;

/// The type of each port's sensor or servo. An empty one leaves the port without a device.
std::map<std::string, std::string> choose_devices(const World& world,
                                                  std::map<std::string, std::string> types) {
  for (const auto& [port, mount] : world.sensors) types[port] = sim::type_name(mount.type);
  const auto standard = [&](std::initializer_list<const char*> ports, std::string_view type) {
    for (const char* const port : ports) types.emplace(port, type);
  };
  if (!world.equipment) {
    standard({"A1", "A2"}, sim::type_name(SensorType::infrared));
    standard({"A3", "A4"}, sim::type_name(SensorType::touch));
    standard({"A5", "A6"}, sim::type_name(SensorType::light));
    standard({"D1", "D2", "D3"}, sim::type_name(SensorType::sonar));
  }
  standard({"S1", "S2", "S3", "S4", "S5"}, "angularServomotor");
  standard({"S6"}, "manipulatorServomotor");
  return types;
}

/// Adds the types of TRIK's standard configuration, where their names are free.
ServoTypes with_standard_servos(ServoTypes types) {
  types.insert({{"angularServomotor", {-90, 90}},
                {"continuousRotationServomotor", {-100, 100}},
                {"manipulatorServomotor", {0, 100}},
                {"quadroMotor", {0, 100}},
                {"quadroEsc", {0, 100}}});
  return types;
}

/// Null for a type that the simulator does not have.
std::unique_ptr<Device> make_device(sim::Model& model, const ServoTypes& servos,
                                    const std::string& port, const std::string& type) {
  const auto servo = servos.find(type);
  return servo != servos.end() ? sim::make_servo(port, servo->second)
                               : sim::make_sensor(model, port, type);
}

/// The other names by which Studio's 2D model knows the ports.
void attach_aliases(Robot& robot, const World& world) {
  constexpr const char* kCyrillicA = "\u0410";
  constexpr const char* kCyrillicE = "\u0415";
  constexpr const char* kCyrillicM = "\u041C";
  for (const std::string number : {"1", "2", "3", "4"}) {
    robot.attach_alias(kCyrillicM + number, 'M' + number);
    robot.attach_alias(kCyrillicE + number, 'E' + number);
    robot.attach_alias('M' + number, 'E' + number);
    if (world.has_2014_port_names) robot.attach_alias('B' + number, 'E' + number);
  }
  for (const std::string number : {"1", "2", "3", "4", "5", "6"}) {
    robot.attach_alias(kCyrillicA + number, 'A' + number);
  }
  for (const char* const name :
       {"video0", "LineSensorPort", "TrikLineSensorPort", "ColorSensorPort"}) {
    robot.attach_alias(name, "video2");
  }
  if (!world.has_2014_port_names) return;
  int servo = 0;
  for (const char* const name : {"C1", "C2", "C3", "E1", "E2", "E3"}) {
    robot.attach_alias(name, 'S' + std::to_string(++servo));
  }
}

std::string explain_pending(const std::vector<Label>& labels) {
  return "the label " + in_quotes(labels.front().text) +
         (labels.size() > 1 ? " and " + std::to_string(labels.size() - 1) + " more" : "") +
         " never appeared, as no redraw() followed";
}

}  // namespace

PictureFormat picture_format(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".svg")) return PictureFormat::svg;
  if (name.ends_with(".png")) return PictureFormat::png;
  throw InputError(path + ": a picture's name must end in .svg or .png");
}

Simulator::Simulator(World world, SimulatorOptions options)
    : model_(std::make_unique<sim::Model>(std::move(world), options.seed)) {
  const World& own = model_->world;
  if (options.photo_folder) {
    model_->photos.emplace(*options.photo_folder);
  } else if (!own.photos.empty()) {
    model_->photos.emplace(own.photos);
  }
  robot_.set_conventions({.is_studio_model = true, .units = options.script_units});
  attach_aliases(robot_, own);
  sim::attach_outputs(robot_, *model_);
  sim::attach_built_in_sensors(robot_, *model_);
  robot_.attach(std::make_unique<Keys>());
  robot_.attach(std::make_unique<Gamepad>());
  robot_.attach(std::make_unique<RandomPort>());
  for (const std::string& port : {own.left_wheel, own.right_wheel}) {
    if (!port.empty()) robot_.motor(port);
  }
  if (!own.left_wheel.empty() && own.left_wheel == own.right_wheel) {
    throw DeviceError("port " + own.left_wheel + " cannot drive both wheels");
  }

  std::erase_if(options.devices,
                [this](const auto& entry) { return robot_.find<Device>(entry.first) != nullptr; });
  const auto types = choose_devices(own, std::move(options.devices));
  const ServoTypes servos = with_standard_servos(std::move(options.servo_types));
  for (const auto& [port, type] : types) {
    if (std::unique_ptr<Device> device = make_device(*model_, servos, port, type)) {
      robot_.attach(std::move(device), type);
    } else if (!type.empty()) {
      robot_.attach_fault(port, "the simulator has no " + in_quotes(type));
    }
  }
  robot_.set_factory([this, types, servos](const std::string& port, const std::string& type) {
    // A field decides which sensors its task may be solved with, as it does in Studio.
    const bool is_allowed = types.contains(port) && (!model_->world.rules || servos.contains(type));
    return is_allowed ? make_device(*model_, servos, port, type) : nullptr;
  });
  player_ = std::make_unique<sim::InputPlayer>(robot_, std::move(options.input), model_->time());
}

Simulator::~Simulator() = default;

const World& Simulator::world() const noexcept { return model_->world; }

Pose Simulator::pose() const {
  const auto lock = model_->lock_and_advance();
  return model_->chassis.pose();
}

int Simulator::collisions() const {
  const auto lock = model_->lock_and_advance();
  return static_cast<int>(model_->collisions.count());
}

bool Simulator::input_pending() const noexcept { return player_->pending(); }

Report Simulator::report() const {
  Report report{.display = robot_.display().labels(), .led = robot_.led().light()};
  const std::vector<Label> pending = robot_.display().pending_labels();
  auto lock = model_->lock_and_advance();
  model_->describe(report);
  const TimePoint recently = model_->time() - kRecently;
  lock.unlock();

  if (!pending.empty()) report.warnings.push_back(explain_pending(pending));
  const auto note = [&](const FeedBase& feed, const char* name) {
    if (feed.wanted_since(recently)) report.awaited_input.emplace_back(name);
  };
  note(robot_.keys().events(), "keys");
  note(robot_.gamepad().events(), "gamepad");
  note(robot_.mailbox().arrivals(), "mail");
  return report;
}

std::string Simulator::picture(PictureFormat format) const {
  sim::Snapshot snapshot{.report = report(), .screen = robot_.display().frame()};
  {
    const auto lock = model_->lock_and_advance();
    snapshot.trail = model_->trail.waypoints();
  }
  return sim::draw_picture(format, model_->world, model_->floor, snapshot);
}

void Simulator::save_picture(const std::string& path) const {
  write_output_file(path, picture(picture_format(path)));
}

}  // namespace sinew::hal
