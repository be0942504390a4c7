// Expected values are worked out from the model in docs/robot.md.
#include <cmath>
#include <numbers>
#include <sinew/hal/simulator.hpp>
#include <sinew/sinew.hpp>
#include <thread>

#include "support/fixture.hpp"

namespace sinew::hal {
namespace {

using namespace std::chrono_literals;

constexpr double kFullSpeed = 550.0 / 360 * std::numbers::pi * 5.6;  // cm/s
constexpr double kFront = 8.75;

/// With the face of a long wall this far ahead of the robot's front.
World wall_ahead(double gap) {
  const double x = kFront + gap + 1;
  return {.walls = {{{x, -1000}, {x, 1000}, 2}}};
}

void drive(Robot& robot, int left, int right, Duration length) {
  select(on(robot.motor("M4").running_for(left, length), [] {}),
         on(robot.motor("M3").running_for(right, length), [] {}));
}

template <class Fn>
std::string device_error_of(Fn fn) {
  try {
    fn();
  } catch (const DeviceError& error) {
    return error.what();
  }
  return "no error";
}

VIRTUAL_TEST(Robot, AMissingDeviceNamesItsPortAndListsTheOthers) {
  Simulator simulator;
  EXPECT_EQ(device_error_of([&] { simulator.robot().motor("M7"); }),
            "no motor is configured on port \"M7\"; the motor ports are M1, M2, M3, M4");
  EXPECT_EQ(device_error_of([&] { simulator.robot().sensor("M1"); }),
            "no sensor is configured on port \"M1\"; the sensor ports are A1, A2, D1, D2, D3");
  EXPECT_EQ(device_error_of([] { Robot().encoder("E1"); }),
            "no encoder is configured on port \"E1\", or on any other");
}

VIRTUAL_TEST(Robot, RefusesAWorldThatMisusesAPort) {
  EXPECT_THROW(Simulator({.left_wheel = "S1"}), DeviceError);
  EXPECT_THROW(Simulator({.sensors = {{"M1", {SensorType::sonar}}}}), DeviceError);
}

PLAIN_TEST(Robot, StopsItsMotorsWhenDestroyed) {
  struct Recorded final : Motor {
    explicit Recorded(std::vector<int>& powers) : Motor("M1"), log(powers) {}
    void write(int power) noexcept override { log.push_back(power); }
    void flush() override {}
    std::vector<int>& log;
  };
  std::vector<int> powers;
  {
    Robot robot;
    robot.attach(std::make_unique<Recorded>(powers));
    robot.motor("M1").set_power(250);
    robot.motor("M1").set_power(-101);
  }
  EXPECT_EQ(powers, (std::vector{100, -100, 0}));
}

VIRTUAL_TEST(Motor, IgnoresCommandsFromAHaltUntilItsRelease) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  motor.set_power(50);
  simulator.robot().halt();
  motor.set_power(70);
  EXPECT_EQ(motor.power(), 0);
  simulator.robot().release();
  EXPECT_EQ(motor.power(), 0);
  motor.set_power(70);
  EXPECT_EQ(motor.power(), 70);
}

VIRTUAL_TEST(Motor, RunsForExactlyItsTime) {
  Simulator simulator;
  simulator.robot().motor("M2").run_for(-40, 2s);
  sleep_for(1s);
  EXPECT_EQ(simulator.robot().encoder("E2").read(), -440);
}

VIRTUAL_TEST(Motor, ARunThatLosesStopsBeforeTheWinnersHandler) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  EXPECT_EQ(select(on(motor.running_for(100, 1h), [] { return -1; }),
                   on(after(1s), [&] { return motor.power(); })),
            0);
  EXPECT_FALSE(with_timeout(1s, [&] { motor.run_for(100, 1h); }));
  EXPECT_EQ(motor.power(), 0);
  EXPECT_EQ(simulator.robot().encoder("E1").read(), 1100);
}

TASK_TEST(Motor, ACancelledRunStops) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  const Task<> run = spawn([&] { motor.run_for(100, 1h); });
  simulator.robot().encoder("E1").reaches(1);
  run.cancel();
  run.join();
  EXPECT_EQ(motor.power(), 0);
}

VIRTUAL_TEST(Motor, ALaterCommandOutlastsARun) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  const Task<> run = spawn([&] { motor.run_for(100, 2s); });
  sleep_for(1s);
  motor.set_power(30);
  run.join();
  EXPECT_EQ(motor.power(), 30);
}

VIRTUAL_TEST(Motor, ACancelledTaskCannotStartIt) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  EXPECT_FALSE(with_timeout(0s, [&] { motor.set_power(100); }));
  EXPECT_EQ(motor.power(), 0);
}

VIRTUAL_TEST(Motor, APlainThreadsHaltDoesNotDisturbVirtualTime) {
  Simulator simulator;
  simulator.robot().motor("M1").set_power(100);
  std::thread([&] { simulator.robot().halt(); }).join();
  sleep_for(1s);
  EXPECT_LE(simulator.robot().encoder("E1").read(), 1);
}

VIRTUAL_TEST(Gauge, EachBusCallTakesHalfAMillisecond) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  const TimePoint start = now();
  robot.sensor("A1").read();
  wait(robot.sensor("A1").reading());
  robot.encoder("E1").reset();
  robot.motor("M1").set_power(1);
  EXPECT_EQ(now() - start, 2ms);
}

SEEDED_TEST(Gauge, ServesSeveralWatchersAndAReaderAtOnce) {
  Simulator simulator(wall_ahead(60));
  Sensor& sensor = simulator.robot().sensor("A1");
  Scope scope;
  scope.go([&] { drive(simulator.robot(), 100, 100, 1s); });
  for (const int goal : {55, 50, 40}) {
    scope.go([&, goal] { EXPECT_EQ(sensor.until([&](int cm) { return cm <= goal; }), goal); });
  }
  sleep_for(700us);  // into the watchers' pause
  const TimePoint start = now();
  EXPECT_EQ(wait(sensor.reading()), 60);
  EXPECT_EQ(now() - start, Simulator::kBusCall);
}

TASK_TEST(Gauge, WatchersOnManyProcessorsAllSeeTheirReading) {
  Simulator simulator;
  Encoder& encoder = simulator.robot().encoder("E1");
  simulator.robot().motor("M1").set_power(100);
  Scope scope;
  for (int goal = 1; goal <= 20; ++goal) {
    scope.go([&, goal] { EXPECT_GE(encoder.reaches(goal), goal); });
    scope.go([&] { EXPECT_FALSE(with_timeout(3ms, [&] { encoder.reaches(-1); })); });
  }
}

VIRTUAL_TEST(Gauge, AWatchThatTimesOutLeavesNoStaleReading) {
  Simulator simulator(wall_ahead(60));
  Sensor& sensor = simulator.robot().sensor("A1");
  EXPECT_FALSE(with_timeout(1s, [&] { sensor.until([](int cm) { return cm < 10; }); }));
  sleep_for(1s);
  drive(simulator.robot(), 100, 100, 1s);
  EXPECT_EQ(wait(sensor.reading()), 33);
}

VIRTUAL_TEST(Gauge, AFailureIsAnErrorAndNeverANumber) {
  struct Unplugged final : Sensor {
    Unplugged() : Sensor("D1") {}
    void request(Duration pause) noexcept override { timer.start(pause); }
    Timer timer{[this] { fail("no such device"); }};
  } sensor;
  EXPECT_EQ(device_error_of([&] { sensor.read(); }), "port D1: no such device");
  EXPECT_THROW(sensor.until([](int) { return false; }), DeviceError);
}

VIRTUAL_TEST(Encoder, ReachesACountOnEitherSideOfZero) {
  Simulator simulator;
  Encoder& encoder = simulator.robot().encoder("E3");
  simulator.robot().motor("M3").set_power(50);
  EXPECT_EQ(encoder.reaches(360), 360);
  EXPECT_GE(encoder.reaches(100), 360);
  simulator.robot().motor("M3").set_power(-50);
  encoder.reset();
  EXPECT_EQ(encoder.read(), 0);
  EXPECT_EQ(encoder.reaches(-90), -90);
}

VIRTUAL_TEST(Simulator, DrivesStraightAlongItsHeading) {
  Simulator simulator({.start = {{10, 20}, 90}});
  drive(simulator.robot(), 100, 100, 2s);
  EXPECT_NEAR(simulator.pose().position.x, 10, 1e-9);
  EXPECT_NEAR(simulator.pose().position.y, 20 + 2 * kFullSpeed, 1e-9);
}

VIRTUAL_TEST(Simulator, TurnsClockwiseAboutTheAxleWhenTheLeftWheelLeads) {
  // With and without walls, as only walls make it move in steps.
  for (const World& world : {World{}, wall_ahead(500)}) {
    Simulator simulator(world);
    const double quarter_turn = std::numbers::pi / 2 * 15.4 / kFullSpeed;
    drive(simulator.robot(), 100, 0, Duration(std::llround(quarter_turn * 1e9)));
    // The right wheel stays at (-5.25, 7.7).
    EXPECT_NEAR(simulator.pose().heading, 90, 1e-6);
    EXPECT_NEAR(simulator.pose().position.x, -5.25 + 7.7, 1e-6);
    EXPECT_NEAR(simulator.pose().position.y, 7.7 + 5.25, 1e-6);
  }
}

VIRTUAL_TEST(Simulator, ObeysTheWorldsChoiceOfWheels) {
  Simulator simulator({.left_wheel = "M3", .right_wheel = "M1"});
  simulator.robot().motor("M4").run_for(100, 1s);
  EXPECT_EQ(simulator.pose().heading, 0);
  simulator.robot().motor("M1").run_for(100, 1s);
  EXPECT_NEAR(simulator.pose().heading, -100, 1e-9);
}

VIRTUAL_TEST(Simulator, AWallStopsTheBodyButNotTheWheels) {
  Simulator simulator(wall_ahead(30));
  drive(simulator.robot(), 100, 100, 1h);
  EXPECT_LE(simulator.pose().position.x, 30);
  EXPECT_GT(simulator.pose().position.x, 30 - kFullSpeed / 100);
  EXPECT_EQ(simulator.robot().encoder("E4").read(), 550 * 3600);
  for (int i = 0; i < 100; ++i) drive(simulator.robot(), 100, 100, i % 2 == 0 ? 20ms : 1ms);
  EXPECT_EQ(simulator.collisions(), 1);

  drive(simulator.robot(), -100, -100, 1s);
  EXPECT_EQ(simulator.robot().sensor("A1").read(), 27);
  drive(simulator.robot(), 100, 100, 2s);
  EXPECT_EQ(simulator.collisions(), 2);
}

VIRTUAL_TEST(Simulator, ACornerOfTheBodyCatchesAWallThatTheSensorMisses) {
  for (const double side : {8.7, 8.8}) {
    Simulator simulator({.walls = {{{30, side}, {30, 100}}}});
    EXPECT_EQ(simulator.robot().sensor("A1").read(), 80);
    drive(simulator.robot(), 100, 100, 3s);
    EXPECT_EQ(simulator.collisions(), side < kFront ? 1 : 0);
  }
}

VIRTUAL_TEST(Simulator, RangeSensorsGiveTheirMaximumBeyondIt) {
  for (const int gap : {0, 42, 80, 81, 299, 400}) {
    Simulator simulator(wall_ahead(gap));
    EXPECT_EQ(simulator.robot().sensor("A2").read(), std::min(gap, 80));
    EXPECT_EQ(simulator.robot().sensor("D1").read(), std::min(gap, 300));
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
  EXPECT_EQ(simulator.robot().sensor("D1").read(), 61);  // 50 / cos 35
  EXPECT_EQ(simulator.robot().sensor("D2").read(), 300);
  EXPECT_EQ(simulator.robot().sensor("D3").read(), 0);  // inside the wall
}

}  // namespace
}  // namespace sinew::hal
