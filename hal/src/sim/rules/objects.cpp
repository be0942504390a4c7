// Gives each part of the simulation the name, the class and the properties that it has in Studio,
// where lengths are in pixels.
#include "sim/rules/objects.hpp"

#include <sinew/hal/random_port.hpp>

#include "sim/readings.hpp"

namespace sinew::hal::sim {
namespace {

const std::string kCommonPart = "twoDModel::robotModel::parts::";
const std::string kTrikPart = "trik::robotModel::twoD::parts::";
const std::string kBasePart = "kitBase::robotModel::robotParts::";
const std::string kWorldItem = "twoDModel::items::";

/// To a millionth, so that a pose which Studio has saved compares equal to the numbers in its file.
double tidied(double number) { return std::round(number * 1e6) / 1e6 + 0.0; }
double in_pixels(double centimetres) { return tidied(centimetres / kPixel); }

List list_of(const std::vector<int>& numbers) {
  return std::make_shared<const std::vector<Value>>(numbers.begin(), numbers.end());
}

/// A property that nothing in the simulation depends on.
Object::Property stored(Value first) {
  const auto value = std::make_shared<Value>(std::move(first));
  return {[value] { return *value; }, [value](const Value& next) { *value = next; }};
}

std::vector<Point> ellipse_outline(const Bounds& box) {
  constexpr int kCorners = 64;
  std::vector<Point> corners;
  for (int i = 0; i < kCorners; ++i) {
    const Point toward = direction(radians(360.0 * i / kCorners));
    corners.push_back(box.centre() + Point{toward.x * box.size().x, toward.y * box.size().y} * 0.5);
  }
  return corners;
}

std::vector<Point> outline_of(const Bounds& box, bool is_round) {
  return is_round ? ellipse_outline(box) : Box{box.centre(), {1, 0}, box.size() * 0.5}.corners();
}

class ObjectMaker {
 public:
  ObjectMaker(Model& model, const Robot& robot) : model_(model), robot_(robot) {}

  void add_world() {
    const World& world = model_.world;
    for (const Wall& wall : world.walls) {
      const Box box = Box::around(wall);
      add_fixed(wall.id, {kWorldItem + "WallItem"}, box.centre, [box] { return box.corners(); });
    }
    for (const Item& item : world.items) {
      const Box box{item.pose.position, Ray::along(item.pose).axis, Point{0.5, 0.5} * item.size};
      const bool is_round = item.shape == Item::Shape::circle;
      add_fixed(item.id, {kWorldItem + item.kind + "Item"}, box.centre, [=] {
        return is_round ? ellipse_outline(Bounds::around(box.centre, box.half)) : box.corners();
      });
    }
    for (const Paint& paint : world.paint) add_paint(paint);
    for (const Region& region : world.regions) {
      const Bounds box = bounds_of(region);
      const bool is_round = region.shape == Region::Shape::ellipse;
      add_fixed(region.id,
                {.type = kWorldItem + (is_round ? "EllipseRegion" : "RectangularRegion"),
                 .properties = {{"color", stored(region.color)}, {"filled", stored(true)}},
                 .region = &region},
                box.centre(), [=] { return outline_of(box, is_round); });
    }
  }

  void add_body() {
    Model& model = model_;
    const auto corner = [&model] {
      return model.chassis.place().origin - model.world.body_size * 0.5;
    };
    const auto turn = [&model](const Value& to) {
      constexpr double kLargest = 1e9;
      model.chassis.turn_to(std::clamp(to_double(to), -kLargest, kLargest));
    };
    const auto is_riding = [&model] { return std::ranges::any_of(model.shafts, &Shaft::power); };
    add_carried("robot1",
                {"twoDModel::model::RobotModel",
                 {{"x", {[corner] { return in_pixels(corner().x); }}},
                  {"y", {[corner] { return in_pixels(corner().y); }}},
                  {"rotation", {[&model] { return tidied(model.chassis.heading()); }, turn}},
                  {"isRiding", {is_riding}}}});
  }

  void add_motors() {
    for (std::size_t i = 0; i < kMotorPorts.size(); ++i) {
      Shaft& shaft = model_.shafts[i];
      const auto set_power = [&shaft](const Value& to) {
        shaft.power = std::clamp(to_int(to), -Motor::kFullPower, Motor::kFullPower);
      };
      add_device(kMotorPorts[i], {kCommonPart + "Motor",
                                  {{"power", {[&shaft] { return shaft.power; }, set_power}}}});
      add_sensor(kEncoderPorts[i], kCommonPart + "EncoderSensor",
                 [&shaft] { return shaft.count(); });
      if (model_.world.has_2014_port_names)
        add_alias('B' + std::to_string(i + 1), kEncoderPorts[i]);
    }
    for (const Servo* const servo : robot_.all<Servo>()) {
      add_device(servo->port(),
                 {kCommonPart + "Motor", {{"power", {[servo] { return servo->position(); }}}}});
    }
  }

  void add_port_sensors() {
    for (const char* const port : {"A1", "A2", "A3", "A4", "A5", "A6", "D1", "D2", "D3", "F1"}) {
      objects[device_name(port)] = nullptr;
    }
    for (const auto& [port, mount] : model_.mounts) {
      const std::string type = mount.type == SensorType::light   ? kTrikPart + "TwoDLightSensor"
                               : mount.type == SensorType::touch ? kCommonPart + "TouchSensor"
                                                                 : kCommonPart + "RangeSensor";
      add_carried(device_name(port), {type, {{"value", {make_reader(model_, mount)}}}}, mount.pose,
                  casing_of(mount));
    }
  }

  void add_built_in_sensors() {
    Model& model = model_;
    add_sensor("gyroscope", kTrikPart + "GyroscopeSensor", [&model] {
      const Rotation turn = rotation(model);
      return list_of({0, 0, turn.rates.z, wrapped(turn.stamp / std::chrono::microseconds(256)), 0,
                      0, turn.angles.z});
    });
    add_sensor("accelerometer", kCommonPart + "Accelerometer", [&model] {
      const Axes axes = acceleration(model).axes;
      return list_of({axes.x, axes.y, axes.z});
    });
    for (const char* const port : {"lidar", "lineSensor", "video2"})
      objects[device_name(port)] = nullptr;
    const std::optional<World::Equipment>& equipment = model.world.equipment;
    if (!equipment || equipment->lidar) {
      const auto centimetres = [&model] {
        std::vector<int> lengths;
        for (const int millimetres : scan(model)) lengths.push_back(millimetres / 10);
        return list_of(lengths);
      };
      add_carried(device_name("lidar"), {kCommonPart + "Lidar", {{"value", {centimetres}}}},
                  model.world.lidar);
    }
    if (!equipment || equipment->camera) {
      const auto line = [&model] {
        const LineSighting seen = read_line_sensor(model);
        return list_of({seen.x, seen.crossing, seen.size});
      };
      add_carried(device_name("lineSensor"), {kTrikPart + "LineSensor", {{"value", {line}}}},
                  model.world.camera);
      add_carried(device_name("video2"), {"trik::robotModel::parts::TrikVideoCamera"},
                  model.world.camera);
    }
    for (const auto& [name, key] : {std::pair{"Left", Key::left},
                                    {"Right", Key::right},
                                    {"Up", Key::up},
                                    {"Down", Key::down},
                                    {"Enter", Key::enter},
                                    {"Esc", Key::escape},
                                    {"Power", Key::power}}) {
      add_sensor(name, kCommonPart + "Button",
                 [&keys = robot_.keys(), own = key] { return keys.is_pressed(own) ? 1 : 0; });
    }
  }

  void add_outputs(Outputs& outputs) {
    Model& model = model_;
    add_device("display", outputs.display());
    add_device("led", outputs.led());
    add_device("speaker", {kTrikPart + "TwoDSpeaker"});
    objects["trace"] = std::make_shared<const Object>(outputs.trace());
    const auto lower_marker = [&model](const Value& down) {
      model.trail.set_ink(model.chassis.place().origin,
                          to_bool(down) ? std::optional(kBlack) : std::nullopt);
    };
    add_device("marker",
               {kCommonPart + "Marker",
                {{"isDown", {[&model] { return model.trail.ink().has_value(); }, lower_marker}}}});
    add_device("shell", {kTrikPart + "Shell",
                         {{"lastPhrase",
                           {[&model] { return model.last_phrase; },
                            [&model](const Value& text) { model.last_phrase = to_text(text); }}}}});
    auto& random = robot_.get<RandomPort>();
    add_device("random", {kBasePart + "Random",
                          {{"callsCount", {[&random] { return wrapped(random.state().draws); }}},
                           {"lastValue", {[&random] { return random.state().last; }}},
                           {"fixedValue",
                            {[&random] { return random.state().fixed.value_or(0); },
                             [&random](const Value& to) { random.fix(to_int(to)); }}}}});
  }

  /// An alias that is another port's name has no effect.
  void add_alias(std::string_view alias, std::string_view port) {
    const auto found = objects.find(device_name(port));
    if (found != objects.end()) objects.emplace(device_name(alias), found->second);
  }

  Objects objects;

 private:
  static std::string device_name(std::string_view port) { return "robot1." + std::string(port); }

  void add_fixed(const std::string& id, Object object, Point centre,
                 std::function<std::vector<Point>()> outline) {
    if (id.empty()) return;
    object.point = [centre] { return centre; };
    object.outline = std::move(outline);
    objects[id] = std::make_shared<const Object>(std::move(object));
  }

  /// A curve or a freehand line counts as the box around its points.
  void add_paint(const Paint& paint) {
    constexpr std::array kClasses{"Line", "Curve", "Rectangle", "Ellipse", "Stylus"};
    if (paint.points.empty()) return;
    Bounds box;
    for (const Point point : paint.points) box.add(point);
    add_fixed(paint.id,
              {kWorldItem + kClasses.at(static_cast<std::size_t>(paint.shape)) + "Item",
               {{"color", {[&paint] { return paint.color; }}},
                {"thickness", {[&paint] { return in_pixels(paint.width); }}},
                {"filled", {[&paint] { return paint.fill.has_value(); }}}}},
              box.centre(), [&paint, box] {
                return paint.shape == Paint::Shape::line
                           ? Box::around({paint.points[0], paint.points[1], paint.width}).corners()
                           : outline_of(box, paint.shape == Paint::Shape::ellipse);
              });
  }

  /// A part without a casing of its own has the outline of the robot's body.
  void add_carried(const std::string& name, Object object, const Pose& mount = {},
                   std::optional<Box> casing = {}) {
    const Chassis& chassis = model_.chassis;
    const Box part = casing.value_or(Box{{}, {1, 0}, model_.world.body_size * 0.5});
    object.point = [&chassis, at = Ray::along(mount)] {
      return chassis.place().carrying(at).origin;
    };
    object.outline = [&chassis, part] { return part.carried_by(chassis.place()).corners(); };
    objects[name] = std::make_shared<const Object>(std::move(object));
  }

  void add_device(std::string_view port, Object object) {
    add_carried(device_name(port), std::move(object));
  }
  void add_sensor(std::string_view port, const std::string& type, std::function<Value()> read) {
    add_device(port, {type, {{"value", {std::move(read)}}}});
  }

  Model& model_;
  const Robot& robot_;
};

}  // namespace

Objects make_objects(Model& model, const Robot& robot, Outputs& outputs) {
  ObjectMaker maker(model, robot);
  maker.add_world();
  maker.add_body();
  maker.add_motors();
  maker.add_port_sensors();
  maker.add_built_in_sensors();
  maker.add_outputs(outputs);
  for (const auto& [alias, port] : model.world.port_aliases) maker.add_alias(alias, port);
  return std::move(maker.objects);
}

}  // namespace sinew::hal::sim
