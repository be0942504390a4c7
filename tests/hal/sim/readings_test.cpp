// Expected values are worked out from the model in docs/teaching/simulator.md.
#include <complex>

#include "../helpers.hpp"
#include "support/folder.hpp"

namespace sinew::hal {
namespace {

VIRTUAL_TEST(Simulator, RangeSensorsGiveTheirMaximumBeyondIt) {
  for (const int gap : {0, 42, 80, 81, 299, 400}) {
    Simulator simulator(wall_ahead(gap));
    EXPECT_EQ(simulator.robot().sensor("A2").read(), std::min(gap, 80));
    EXPECT_EQ(simulator.robot().sensor("D1").read(), std::min(gap, 300));
  }
}

VIRTUAL_TEST(Simulator, RangeSensorsRoundUpAndTheLidarDown) {
  for (const double gap : {30.01, 30.5, 30.99, 31.0}) {
    World world = wall_ahead(gap);
    world.lidar = kFrontOfRobot;
    Simulator simulator(world);
    EXPECT_EQ(simulator.robot().sensor("A1").read(), 31);
    EXPECT_EQ(simulator.robot().lidar().read()[0] / 10, gap < 31 ? 30 : 31);
  }
}

VIRTUAL_TEST(Simulator, ItemsAreSeenAndBlockAsWallsDo) {
  // The square stands on a corner, which is 5 * sqrt(2) from its centre.
  for (const auto& [item, near_side] :
       {std::pair{Item{Item::Shape::circle, {{50, 0}, 7}, 10}, 45.0},
        {Item{Item::Shape::square, {{50, 0}, 45}, 10}, 42.93}}) {
    Simulator simulator({.items = {item}});
    EXPECT_EQ(simulator.robot().sensor("D1").read(), std::ceil(near_side - kFront));
    EXPECT_NEAR(simulator.robot().lidar().read()[0], 10 * near_side, 1);
    drive(simulator.robot(), 100, 100, 3s);
    EXPECT_NEAR(simulator.pose().position.x, near_side - kFront - 0.15, 0.15);
    EXPECT_EQ(simulator.robot().sensor("A3").read(), 1);
  }
  for (int bearing = 0; bearing < 360; bearing += 7) {
    const std::complex centre = std::polar(50.0, bearing * std::numbers::pi / 180);
    Simulator simulator({.items = {{.pose = {{centre.real(), centre.imag()}}, .size = 10}}});
    EXPECT_NEAR(simulator.robot().lidar().read().at(static_cast<std::size_t>(bearing)), 450, 1);
  }
}

VIRTUAL_TEST(Simulator, RangeSensorsSeeTheNearestPointOfTheirSector) {
  World world = wall_ahead(50);
  world.sensors["A1"] = {SensorType::infrared, {{kFront, 0}, 45}};
  world.sensors["D1"] = {SensorType::sonar, {{kFront, 0}, -45}};
  world.sensors["D2"] = {SensorType::sonar, {{0, 0}, 180}};
  world.sensors["D3"] = {SensorType::sonar, {{kFront + 51, 0}, 0}};
  Simulator simulator(world);
  EXPECT_EQ(simulator.robot().sensor("A1").read(), 68);  // 50 / cos 42.5
  EXPECT_EQ(simulator.robot().sensor("D1").read(), 62);  // 50 / cos 35 is 61.04
  EXPECT_EQ(simulator.robot().sensor("D2").read(), 300);
  EXPECT_EQ(simulator.robot().sensor("D3").read(), 0);  // inside the wall
}

// The search among many walls must agree with asking each wall alone.
VIRTUAL_TEST(Simulator, AmongManyWallsSensorsSeeTheNearest) {
  std::mt19937 random(3);
  const auto within = [&](double span) {
    return (static_cast<double>(random() % 2001) / 1000 - 1) * span;
  };
  for (int round = 0; round < 4; ++round) {
    World world{.start = {{}, within(180)}};
    int sonar = 300;
    Scan scan{};
    for (int i = 0; i < 60; ++i) {
      const Point begin{within(300), within(300)};
      world.walls.push_back({begin, {begin.x + within(80), begin.y + within(80)}});
      Simulator alone({.walls = {world.walls.back()}, .start = world.start});
      sonar = std::min(sonar, alone.robot().sensor("D1").read());
      std::ranges::transform(scan, alone.robot().lidar().read(), scan.begin(), [](int a, int b) {
        return a == 0 || b == 0 ? a + b : std::min(a, b);
      });
    }
    Simulator simulator(world);
    EXPECT_EQ(simulator.robot().sensor("D1").read(), sonar);
    EXPECT_EQ(simulator.robot().lidar().read(), scan);
  }
}

/// From the origin to the nearest point of the wall, which is not around it, within half a degree
/// of a bearing.
double distance_to(const Wall& wall, double degrees) {
  using Vector = std::complex<double>;
  constexpr double kHalfDegree = std::numbers::pi / 360;
  const Vector to_ray = std::polar(1.0, -degrees * std::numbers::pi / 180);
  const Vector begin = Vector(wall.begin.x, wall.begin.y) * to_ray;
  const Vector end = Vector(wall.end.x, wall.end.y) * to_ray;
  const Vector aside = (end - begin) * Vector(0, wall.thickness / 2 / std::abs(end - begin));
  const std::array corners{begin + aside, end + aside, end - aside, begin - aside};
  double nearest = HUGE_VAL;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const Vector one = corners[i];
    const Vector other = corners[(i + 1) % corners.size()];
    const double foot = std::clamp((one / (one - other)).real(), 0.0, 1.0);
    const Vector closest = one + (other - one) * foot;
    if (std::abs(std::arg(closest)) <= kHalfDegree) nearest = std::min(nearest, std::abs(closest));
    for (const double edge : {-kHalfDegree, kHalfDegree}) {
      const Vector from = one * std::polar(1.0, edge);
      const Vector to = other * std::polar(1.0, edge);
      if (from.imag() * to.imag() > 0) continue;
      const double ahead = std::lerp(from.real(), to.real(), from.imag() / (from - to).imag());
      if (ahead > 0) nearest = std::min(nearest, ahead);
    }
  }
  return nearest;
}

VIRTUAL_TEST(Simulator, TheLidarSeesAWallOfAnyShapeAtAnyBearing) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> share(-1, 1);
  for (int round = 0; round < 200; ++round) {
    const double size = std::pow(20, 1 + share(random));
    const Point begin{size * share(random), size * share(random)};
    const Wall wall{
        begin, {size * share(random), round % 2 == 0 ? begin.y : size * share(random)}, size / 50};
    const double heading = round % 3 == 0 ? 0 : 180 * share(random);
    const Scan scan = Simulator({.walls = {wall}, .start = {{}, heading}}).robot().lidar().read();
    if (std::ranges::count(scan, 1) == 360) continue;  // from inside it
    for (std::size_t ray = 0; ray < scan.size(); ++ray) {
      const double distance = distance_to(wall, heading + static_cast<double>(ray));
      ASSERT_NEAR(scan[ray], distance < 400 ? std::max(10 * distance - 0.5, 1.0) : 0, 0.501)
          << round << ", " << ray;
    }
  }
}

VIRTUAL_TEST(Simulator, TheLidarCountsMillimetresClockwiseUpToFourMetres) {
  Simulator simulator({.walls = {{{-1000, 101}, {1000, 101}, 2}}});
  const Scan scan = simulator.robot().lidar().read();
  EXPECT_EQ(scan[90], 1000);
  EXPECT_EQ(scan[30], 1970);  // 1000 / sin 30.5
  EXPECT_EQ(scan[14], 3993);
  EXPECT_EQ(scan[13], 0);
  EXPECT_EQ(scan[270], 0);
  EXPECT_EQ(simulator.robot().lidar().read_raw().at(9000), 1000);
}

VIRTUAL_TEST(Simulator, TouchReachesACircleAheadOfTheSensor) {
  EXPECT_EQ(Simulator(wall_ahead(5.4)).robot().sensor("A3").read(), 1);  // 15.5 px is 5.425 cm
  EXPECT_EQ(Simulator(wall_ahead(5.5)).robot().sensor("A3").read(), 0);
}

Paint patch(Point one, Point other, Color color = kBlack) {
  return {Paint::Shape::rectangle, {one, other}, 0, color, Paint::Pen::none, color};
}

int light_over(const Paint& paint, Point place) {
  return Simulator({.start = {{place.x - kFront, place.y}}, .paint = {paint}})
      .robot()
      .sensor("A5")
      .read();
}

VIRTUAL_TEST(Simulator, LightIsTheDarknessOfASquareOfFloor) {
  const Paint black = patch({0, -70}, {140, 70});
  EXPECT_EQ(light_over(black, {-2.2, 0}), 0);
  EXPECT_EQ(light_over(black, {0, 0}), 50);
  EXPECT_EQ(light_over(black, {0, 70}), 25);
  EXPECT_EQ(light_over(black, {2.2, 0}), 99);
  EXPECT_EQ(light_over(patch({0, 0}, {9, 9}, kRed), {4, 4}), 78);  // a luma of 54
  EXPECT_EQ(light_over(patch({0, 0}, {9, 9}, {0, 0, 0, 128}), {4, 4}), 50);
  EXPECT_EQ(Simulator({.floor_color = kBlack}).robot().sensor("A6").read(), 99);
}

VIRTUAL_TEST(Simulator, EveryShapeOfPaintLiesWhereItsPointsSay) {
  using enum Paint::Shape;
  const Paint square_ended{line, {{0, 0}, {50, 0}}, 20};
  const Paint round_ended{freehand, {{0, 0}, {50, 0}, {50, 50}, {90, 50}}, 20};
  const Paint arch{curve, {{0, 0}, {0, 80}, {100, 80}, {100, 0}}, 8};
  const Paint ring{ellipse, {{100, 60}, {0, 0}}, 8};
  const Paint dashed{line, {{0, 0}, {200, 0}}, 10, kBlack, Paint::Pen::dash};
  EXPECT_EQ(light_over(square_ended, {57.5, 7.5}), 99);
  EXPECT_LT(light_over(round_ended, {57.5, 7.5}), 50);
  EXPECT_EQ(light_over(round_ended, {50, 25}), 0);
  EXPECT_EQ(light_over(round_ended, {70, 50}), 99);
  EXPECT_EQ(light_over(arch, {50, 60}), 99);
  EXPECT_EQ(light_over(arch, {50, 0}), 0);
  EXPECT_EQ(light_over(ring, {100, 30}), 99);
  EXPECT_EQ(light_over(ring, {50, 30}), 0);
  EXPECT_EQ(light_over(dashed, {20, 0}), 99);
  EXPECT_EQ(light_over(dashed, {50, 0}), 0);
}

VIRTUAL_TEST(Simulator, ALongLineReadsTheSameAllAlong) {
  // Of more tiles than the floor keeps, and there and back again.
  Simulator simulator({.start = {{-1500, 0}}, .paint = {patch({-2000, 0}, {2000, 9})}});
  for (const int power : {100, -100}) {
    for (int i = 0; i < 600; ++i) {
      drive(simulator.robot(), power, power, 200ms);
      ASSERT_EQ(simulator.robot().sensor("A5").read(), 50) << simulator.pose().position.x;
    }
  }
}

VIRTUAL_TEST(Simulator, TheLineCameraSeesFromTheRobotsPointOfView) {
  const auto see = [](Pose camera, std::vector<Paint> paint) {
    Simulator simulator({.start = camera, .camera = {}, .paint = std::move(paint)});
    const LineSighting line = simulator.robot().line_sensor("video2").read();
    return std::vector{line.x, line.crossing, line.size};
  };
  const Paint along = patch({-70, 2.1}, {70, 4.2});  // pixels 6 to 12 of the 17.5 to one side
  EXPECT_EQ(see({{}, 0}, {along}), (std::vector{51, 15, 6}));
  EXPECT_EQ(see({{}, 180}, {along}), (std::vector{-51, 15, 6}));
  EXPECT_EQ(see({{0, 3.15}, 90}, {patch({-70, 1.4}, {70, 4.9})}), (std::vector{-3, 86, 10}));
  EXPECT_EQ(see({}, {}), (std::vector{0, 0, 0}));
}

VIRTUAL_TEST(Simulator, TheCameraLearnsAndLocatesColours) {
  // Red under the camera and blue ahead on the right, of a robot that faces down the floor.
  Simulator simulator(
      {.start = {{}, 90},
       .camera = {},
       .paint = {patch({-2.1, -2.1}, {2.1, 2.1}, kRed), patch({-2.1, 2.1}, {-6.3, 6.3}, kBlue)}});
  Robot& robot = simulator.robot();
  const ColorGrid grid = robot.color_sensor("video1").read();
  EXPECT_EQ(grid.at(1, 1), kRed);
  EXPECT_EQ(grid.at(0, 2), kRed);
  EXPECT_THROW(static_cast<void>(grid.at(0, 3)), std::out_of_range);
  const Photo photo = robot.camera().read();
  EXPECT_EQ(photo->at(160, 120), kRed);
  EXPECT_EQ(photo->at(240, 40), kBlue);
  EXPECT_EQ(photo->at(80, 40), kWhite);

  ObjectSensor& tracker = robot.object_sensor("video1");
  EXPECT_EQ(tracker.read().size, 0);
  tracker.detect();
  EXPECT_EQ(tracker.target().saturation, 100);
  drive(robot, -100, -100, Duration(std::llround(2.1 / kFullSpeed * 1e9)));
  const ObjectSighting red = tracker.read();
  EXPECT_EQ((std::vector{red.x, red.y, red.size}), (std::vector{0, -34, 12}));
}

VIRTUAL_TEST(Simulator, TheColourSensorAveragesFivePixelsAcross) {
  const auto green_over = [](double width) {
    return Simulator({.camera = {}, .paint = {patch({-9, -width}, {9, 0}, kRed)}})
        .robot()
        .color_sensor("video2")
        .read()
        .at(0, 0)
        .green;
  };
  EXPECT_EQ(green_over(0.35), 255 * 4 / 5);
  EXPECT_EQ(green_over(5), 255 * 2 / 5);
}

VIRTUAL_TEST(Simulator, PhotosComeFromAFolderInOrderOfNameAndStartAgain) {
  const test::Folder folder;
  const auto open = [&] { return Simulator({}, {.photo_folder = folder / ""}); };
  folder.write("notes.txt", "");
  folder.write("._a.png", "");
  EXPECT_CONTAINS(error_of<InputError>(open), "this folder has no .jpg, .jpeg or .png file");
  EXPECT_EQ(error_of<InputError>([] { return Simulator({}, {.photo_folder = "absent"}); }),
            "absent: cannot list its photos: No such file or directory");

  Simulator({.floor_color = kBlue}).save_picture(folder / "B.PNG");
  Simulator({.floor_color = kRed}).save_picture(folder / "a.png");
  folder.write("c.jpg", "text");
  Simulator simulator = open();
  Robot& robot = simulator.robot();
  const auto next_color = [&](const char* port) {
    return robot.get<Camera>(port).read()->at(40, 40);
  };
  EXPECT_EQ(next_color("video1"), kRed);
  EXPECT_EQ(next_color("video2"), kBlue);
  EXPECT_CONTAINS(error_of<DeviceError>([&] { return next_color("video1"); }),
                  "c.jpg: this is neither");
  EXPECT_EQ(next_color("video1"), kRed);
  robot.reset();
  const Photo photo = robot.camera().read();
  EXPECT_EQ(std::tuple(photo->width, photo->height, photo->at(40, 40)), std::tuple(320, 240, kRed));
}

VIRTUAL_TEST(Simulator, TheAccelerometerShowsAChangeOfVelocityForHalfASecond) {
  Simulator simulator({.start = {{}, 90}});
  const auto after = [&](Duration pause) {
    sleep_for(pause);
    return simulator.robot().accelerometer().read().axes;
  };
  {
    const auto left = simulator.robot().motor("M4").running_for(100, 1h);
    const auto right = simulator.robot().motor("M3").running_for(100, 1h);
    EXPECT_EQ(after(400ms), (Axes{0, 460, 4065}));  // 600 times 0.768 pixels in each step
    EXPECT_EQ(after(100ms), (Axes{0, 0, 4065}));
  }
  EXPECT_EQ(after(400ms), (Axes{0, -460, 4065}));
  EXPECT_EQ(after(1h), (Axes{0, 0, 4065}));
}

VIRTUAL_TEST(Simulator, TheGyroscopeCountsFromTheXAxisOrACalibrationsStartAndWraps) {
  Simulator simulator({.start = {{}, 30}});
  Robot& robot = simulator.robot();
  const auto turning = robot.motor("M4").running_for(100, 1h);  // 100 degrees a second
  sleep_for(1s - Simulator::kBusCall);
  const Rotation rotation = robot.gyroscope().read();
  EXPECT_EQ(rotation.rates, (Axes{0, 0, 100'000}));
  EXPECT_EQ(rotation.angles, (Axes{0, 0, 130'000}));
  EXPECT_EQ(rotation.stamp, 1s);
  const Calibration calibration = robot.gyroscope().calibrate(1s);
  EXPECT_EQ(calibration.gravity.z, robot.accelerometer().read().axes.z);
  sleep_for(1s - 2 * Simulator::kBusCall);
  const Rotation wrapped = robot.gyroscope().read();
  EXPECT_EQ(std::pair(wrapped.angles.z, wrapped.full_turns), std::pair(-160'000, 1));
  EXPECT_EQ(Simulator({.start = {{}, 180}}).robot().gyroscope().read().angles.z, -180'000);
}

}  // namespace
}  // namespace sinew::hal
