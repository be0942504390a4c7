// Expected values are worked out from the model in docs/teaching/simulator.md.
#include <sinew/async.hpp>

#include "../helpers.hpp"

namespace sinew::hal {
namespace {

VIRTUAL_TEST(Simulator, DrivesStraightAlongItsHeading) {
  Simulator simulator({.start = {{10, 20}, 90}});
  drive(simulator.robot(), 100, 100, 2s);
  EXPECT_NEAR(simulator.pose().position.x, 10, 1e-9);
  EXPECT_NEAR(simulator.pose().position.y, 20 + 2 * kFullSpeed, 1e-9);
}

VIRTUAL_TEST(Simulator, ItsDevicesCanBeAwaitedByAStacklessTask) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M3");
  Encoder& encoder = simulator.robot().encoder("E3");
  spawn([&]() -> Async<> {
    co_await motor.running_for(100, 1s);
    const int turned = co_await encoder.reading();
    EXPECT_GT(turned, 100);

    const bool has_finished = co_await within(1s, motor.running_for(100, 1h));
    EXPECT_FALSE(has_finished);
    EXPECT_EQ(motor.power(), 0);

    motor.set_power(100);
    const int reached = co_await encoder.reaching(3 * turned);
    EXPECT_NEAR(reached, 3 * turned, 20);
  }).join();
}

VIRTUAL_TEST(Simulator, TurnsClockwiseAboutTheAxleWhenTheLeftWheelLeads) {
  Simulator simulator;
  const double quarter_turn = std::numbers::pi / 2 * 15.4 / kFullSpeed;
  drive(simulator.robot(), 100, 0, Duration(std::llround(quarter_turn * 1e9)));
  // The right wheel stays at (-5.25, 7.7).
  EXPECT_NEAR(simulator.pose().heading, 90, 1e-6);
  EXPECT_NEAR(simulator.pose().position.x, -5.25 + 7.7, 1e-6);
  EXPECT_NEAR(simulator.pose().position.y, 7.7 + 5.25, 1e-6);
}

VIRTUAL_TEST(Simulator, ObeysTheWorldsChoiceOfWheels) {
  Simulator simulator({.left_wheel = "M3", .right_wheel = "M1"});
  simulator.robot().motor("M4").run_for(100, 1s);
  EXPECT_EQ(simulator.pose().heading, 0);
  simulator.robot().motor("M1").run_for(100, 1s);
  EXPECT_NEAR(simulator.pose().heading, -100, 1e-9);
}

VIRTUAL_TEST(Simulator, AWallStopsTheBodyAndTheWheelsEncoders) {
  Simulator simulator(wall_ahead(30));
  const auto free_motor = simulator.robot().motor("M1").running_for(100, 1h);
  drive(simulator.robot(), 100, 100, 1h);
  EXPECT_EQ(simulator.robot().encoder("E1").read() / 550, 3600);
  EXPECT_LE(simulator.pose().position.x, 30);
  EXPECT_GT(simulator.pose().position.x, 30 - kFullSpeed / 100);
  EXPECT_NEAR(simulator.robot().encoder("E4").read(),
              simulator.pose().position.x / kFullSpeed * 550, 1);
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

VIRTUAL_TEST(Simulator, WhatSticksOutOfTheBodyCollides) {
  // With the device 10 cm ahead of the front, how much further its casing reaches.
  const Pose ahead{{kFront + 10, 0}};
  const auto expect_reach = [](const auto& equip, double reach) {
    World world = wall_ahead(30);
    equip(world);
    Simulator simulator(world);
    drive(simulator.robot(), 10, 10, 20s);
    EXPECT_NEAR(simulator.pose().position.x, 20 - reach, 0.03);
  };
  expect_reach([&](World& w) { w.sensors["A1"] = {SensorType::infrared, ahead}; }, 0);
  expect_reach([&](World& w) { w.sensors["D1"] = {SensorType::sonar, {ahead.position, 90}}; }, 6.3);
  expect_reach([&](World& w) { w.sensors["A1"] = {SensorType::light, ahead}; }, 2.1);
  expect_reach([&](World& w) { w.sensors["A1"] = {SensorType::touch, ahead}; }, 4.375);
  expect_reach([&](World& w) { w.camera = ahead, w.equipment = {{.camera = true}}; }, 3.15);
  expect_reach([&](World& w) { w.lidar = ahead, w.equipment = {{.lidar = true}}; }, 6.3);
}

VIRTUAL_TEST(Simulator, TheWheelsAndTheirTrackScaleWithTheBody) {
  World world = wall_ahead(100);
  world.body_size = {35, 8.75};
  Simulator simulator(world);
  drive(simulator.robot(), 100, 100, 1s);
  EXPECT_NEAR(simulator.pose().position.x, 2 * kFullSpeed, 1e-9);
  drive(simulator.robot(), 100, 100, 2s);
  EXPECT_NEAR(simulator.pose().position.x, 100 - kFront - 0.3, 0.3);
  drive(simulator.robot(), -100, -100, 1s);
  drive(simulator.robot(), 100, 0, 100ms);
  EXPECT_NEAR(simulator.pose().heading, 40, 1e-9);
}

VIRTUAL_TEST(Simulator, AWallWithoutALengthIsASquarePost) {
  EXPECT_EQ(
      Simulator({.walls = {{{kFront + 30, 0}, {kFront + 30, 0}, 10}}}).robot().sensor("A1").read(),
      25);
}

VIRTUAL_TEST(Simulator, ARobotThatStartsInAWallCanOnlyDriveOut) {
  Simulator simulator(wall_ahead(-1));
  drive(simulator.robot(), 100, 100, 1s);
  EXPECT_EQ(simulator.pose().position.x, 0);
  drive(simulator.robot(), -100, -100, 1s);
  EXPECT_NEAR(simulator.pose().position.x, -kFullSpeed, 1e-9);
  EXPECT_EQ(simulator.report().warnings, Names{"the robot started inside a wall"});
}

VIRTUAL_TEST(Simulator, NoDrivingGetsOutOfAClosedYard) {
  Simulator simulator(load_world(SINEW_EXAMPLE_WORLDS "/box.xml"));
  std::mt19937 random(2);
  const auto power = [&] { return static_cast<int>(random() % 201) - 100; };
  for (int i = 0; i < 300; ++i) {
    const int left = power();
    drive(simulator.robot(), left, i % 2 == 0 ? left : power(), 5s);
    const Point from_middle{simulator.pose().position.x - 50, simulator.pose().position.y - 50};
    ASSERT_LE(std::max(std::abs(from_middle.x), std::abs(from_middle.y)), 124 - kFront + 1e-3);
    ASSERT_GE(std::max(std::abs(from_middle.x), std::abs(from_middle.y)), 51);
  }
  EXPECT_GT(simulator.collisions(), 10);
}

VIRTUAL_TEST(Noise, ASeedDecidesHowTheMotorsTurnWhateverIsRead) {
  const auto heading = [](std::uint64_t seed, bool reading) {
    Simulator simulator({.noisy_motors = true, .noisy_sensors = true}, {.seed = seed});
    Scope scope;
    scope.go([&] { drive(simulator.robot(), 100, 100, 10s); });
    for (int i = 0; reading && i < 500; ++i) simulator.robot().sensor("A5").read();
    scope.join();
    EXPECT_NEAR(simulator.robot().encoder("E3").read(), 5255, 60);  // noise cannot pass full power
    return simulator.pose().heading;
  };
  EXPECT_EQ(heading(1, false), heading(1, false));
  EXPECT_NEAR(heading(1, true), heading(1, false), 1e-9);
  EXPECT_GT(std::abs(heading(2, false) - heading(1, false)), 0.01);
}

VIRTUAL_TEST(Noise, RangesAndLightScatterAsInStudio) {
  World world = wall_ahead(50);
  world.noisy_sensors = true;
  Simulator simulator(world);
  constexpr int kCount = 2000;
  double error = 0;
  double squares = 0;
  double light = 0;
  for (int i = 0; i < kCount; ++i) {
    const int off = simulator.robot().sensor("A1").read() - 50;
    error += off;
    squares += off * off;
    light += simulator.robot().sensor("A5").read();
  }
  EXPECT_NEAR(error / kCount, 0, 0.1);
  EXPECT_NEAR(squares / kCount, 1.5 + 1.0 / 12, 0.2);  // rounding adds a twelfth
  EXPECT_NEAR(light / kCount, 21, 0.5);                // a fifth of the white turns black
}

}  // namespace
}  // namespace sinew::hal
