#include <sinew/task_listener.hpp>
#include <thread>

#include "../helpers.hpp"

namespace sinew::hal {
namespace {

VIRTUAL_TEST(Robot, AMissingDeviceNamesItsPortAndListsTheOthers) {
  Simulator simulator;
  EXPECT_EQ(error_of<DeviceError>([&] { simulator.robot().motor("M7"); }),
            "no motor is configured on port \"M7\"; the motor ports are M1, M2, M3, M4");
  EXPECT_EQ(error_of<DeviceError>([&] { simulator.robot().sensor("M1"); }),
            "no sensor is configured on port \"M1\"; the sensor ports are A1, A2, A3, A4, A5, A6, "
            "D1, D2, D3");
  EXPECT_EQ(error_of<DeviceError>([] { Robot().encoder("E1"); }),
            "no encoder is configured on port \"E1\", or on any other");
}

VIRTUAL_TEST(Robot, RefusesAWorldThatMisusesAPort) {
  EXPECT_THROW(Simulator({.left_wheel = "S1"}), DeviceError);
  EXPECT_THROW(Simulator({.left_wheel = "M3"}), DeviceError);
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

VIRTUAL_TEST(Motor, AFailureEndsOnlyTheRunWhoseCommandItWas) {
  struct Faulty final : Motor {
    Faulty() : Motor("M1") {}
    void write(int /*power*/) noexcept override {}
    void flush() override {}
    using Motor::fail;
  } motor;
  motor.fail("long ago");
  const Task<> replaced = spawn([&] { wait(motor.running_for(10, 1h)); });
  const Task<> latest = spawn([&] { wait(motor.running_for(20, 1h)); });
  sleep_until(TimePoint(1s));
  motor.fail("unplugged");
  EXPECT_EQ(error_of<DeviceError>([&] { latest.join(); }), "port M1: unplugged");
  EXPECT_EQ(now(), TimePoint(1s));
  EXPECT_EQ(motor.power(), 0);
  replaced.join();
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

VIRTUAL_TEST(Motor, ABrakeLetsGoInTimeUnlessALaterCommandComes) {
  struct Recorded final : Motor {
    Recorded() : Motor("M1") {}
    void write(int power) noexcept override { log.push_back(power); }
    void write_brake() noexcept override { log.push_back(127); }
    void flush() override {}
    std::vector<int> log;
  } motor;
  motor.brake(100ms);
  sleep_for(99ms);
  EXPECT_EQ(motor.log, std::vector{127});
  sleep_for(2ms);
  motor.brake();
  motor.set_power(40);
  sleep_for(1s);
  EXPECT_EQ(motor.log, (std::vector{127, 0, 127, 40}));

  motor.log.clear();
  motor.brake(100ms);
  motor.brake(1s);
  sleep_for(500ms);
  motor.halt();
  motor.brake();
  sleep_for(1s);
  EXPECT_EQ(motor.log, (std::vector{127, 127, 0}));
}

PLAIN_TEST(Motor, ABrakeLetsGoOnEachSchedulerThatUsesIt) {
  struct Counted final : Motor {
    Counted() : Motor("M1") {}
    void write(int /*power*/) noexcept override { ++releases; }
    void write_brake() noexcept override {}
    void flush() override {}
    int releases = 0;
  } motor;
  for (int i = 0; i < 2; ++i) run({.virtual_time = true}, [&] { motor.brake(), sleep_for(1s); });
  EXPECT_EQ(motor.releases, 2);
}

VIRTUAL_TEST(Robot, ListenersHearOfDeviceCallsAndTheirPorts) {
  struct Diary final : TaskListener {
    void on_activity(const TaskInfo& /*task*/, std::string_view what) override {
      text.append(what).append("; ");
    }
    void on_suspend(const TaskInfo& /*task*/, std::string_view wait) override {
      if (wait.find("E1") != std::string_view::npos) text.append(wait).append("; ");
    }
    std::string text;
  } diary;
  Simulator simulator;
  const Listening listening(diary);
  simulator.robot().sensor("A1").read();
  simulator.robot().motor("M1").set_power(5);
  simulator.robot().encoder("E1").reaches(0);
  EXPECT_EQ(diary.text, "read A1; set_power M1; reaches E1; for a reading of \"E1\"; ");
}

VIRTUAL_TEST(Servo, IsClampedToItsOwnRangeAndObeysAHalt) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  robot.servo("S1").set_position(-200);
  robot.servo("S6").set_position(-200);
  EXPECT_EQ(robot.servo("S1").position(), -90);
  EXPECT_EQ(robot.servo("S6").position(), 0);
  robot.halt();
  robot.servo("S1").set_position(30);
  EXPECT_EQ(robot.servo("S1").position(), 0);
}

VIRTUAL_TEST(Robot, StopLetsTheProgramGoOnAndResetForgetsIt) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  robot.motor("M1").run_for(100, 1s);
  robot.motor("M2").set_power(10);
  robot.stop();
  EXPECT_EQ(robot.motor("M2").power(), 0);
  robot.motor("M2").set_power(20);
  EXPECT_EQ(robot.motor("M2").power(), 20);

  robot.motor("M2").set_period(100);
  robot.keys().report(Key::up, true);
  robot.gamepad().report({.kind = GamepadEvent::Kind::wheel, .x = 5});
  robot.mailbox().deliver({1, "old"});
  robot.led().set(Led::Light::red);
  robot.marker().down(kRed);
  robot.display().add_label("old", 0, 0);
  robot.display().redraw();
  robot.halt();
  EXPECT_EQ(robot.display().labels().size(), 1U);
  robot.reset();
  EXPECT_EQ(robot.motor("M2").period(), Motor::kPeriod);
  EXPECT_FALSE(robot.keys().was_pressed(Key::up));
  EXPECT_FALSE(robot.gamepad().wheel());
  EXPECT_FALSE(robot.mailbox().has_mail());
  EXPECT_EQ(robot.led().light(), Led::Light::green);
  EXPECT_FALSE(robot.marker().color());
  EXPECT_TRUE(robot.display().labels().empty());
  EXPECT_EQ(robot.encoder("E1").read(), 550);
  robot.motor("M2").set_power(30);
  EXPECT_EQ(robot.motor("M2").power(), 30);
}

VIRTUAL_TEST(Robot, ConfigureSwapsADeviceAndLeavesOldReferencesHarmless) {
  Simulator simulator({}, {.devices = {{"D3", "volumeSensor"}, {"M1", "motor350"}}});
  Robot& robot = simulator.robot();
  Servo& old = robot.servo("S1");
  EXPECT_EQ(robot.find<Servo>(), &old);
  robot.configure("S1", "continuousRotationServomotor");
  robot.configure("A1", "lightSensor");
  old.set_position(10);
  EXPECT_EQ(old.position(), 0);
  EXPECT_EQ(robot.get<Servo>().range().max, 100);
  EXPECT_EQ(robot.sensor("A1").read(), 0);
  EXPECT_EQ(error_of<DeviceError>([&] { robot.configure("M1", "lightSensor"); }),
            "port M1 cannot take a \"lightSensor\"");
  EXPECT_TRUE(error_of<DeviceError>([&] {
                robot.sensor("D3");
              }).ends_with("; port D3: the simulator has no \"volumeSensor\""));
  robot.reset();
  EXPECT_EQ(robot.find<Servo>(), &old);
  EXPECT_EQ(robot.sensor("A1").read(), 80);

  robot.halt();
  robot.configure("S1", "continuousRotationServomotor");
  robot.servo("S1").set_position(50);
  EXPECT_EQ(robot.servo("S1").position(), 0);
}

VIRTUAL_TEST(Robot, ADeviceThatIsConfiguredAgainKeepsNothingOfAnEarlierProgram) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  robot.configure("S1", "continuousRotationServomotor");
  robot.servo("S1").set_period(5000);
  robot.reset();
  robot.configure("S1", "continuousRotationServomotor");
  EXPECT_EQ(robot.servo("S1").period(), Servo::kPeriod);
}

VIRTUAL_TEST(Watchdog, HaltsTheRobotOnePeriodAfterItsLastFeed) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  Watchdog watchdog = robot.watchdog(1s);
  robot.motor("M1").set_power(100);
  for (int i = 1; i <= 6; ++i) {
    sleep_until(TimePoint(i * 500ms));
    watchdog.feed();
  }
  sleep_for(1h);
  EXPECT_EQ(robot.encoder("E1").read(), 4 * 550);
  EXPECT_EQ(error_of<DeviceError>([&] { watchdog.feed(); }),
            "the watchdog went unfed for 1000 ms, and has halted the robot");
  robot.motor("M1").set_power(100);
  EXPECT_EQ(robot.motor("M1").power(), 0);
  robot.release();
  robot.motor("M1").set_power(100);
  sleep_for(1s);
  EXPECT_EQ(robot.motor("M1").power(), 0);
}

TASK_TEST(Watchdog, StopsTheMotorsOfATaskThatNeverYields) {
  Simulator simulator;
  Motor& motor = simulator.robot().motor("M1");
  const Watchdog patient = simulator.robot().watchdog(Duration::max());
  motor.set_power(100);
  const Watchdog watchdog = simulator.robot().watchdog(1ms);
  while (motor.power() != 0) std::this_thread::yield();
  EXPECT_TRUE(watchdog.tripped());
  EXPECT_FALSE(patient.tripped());
}

}  // namespace
}  // namespace sinew::hal
