#include "../helpers.hpp"

namespace sinew::hal {
namespace {

VIRTUAL_TEST(ScalarMeter, EachBusCallTakesHalfAMillisecond) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  const TimePoint start = now();
  robot.sensor("A1").read();
  wait(robot.sensor("A1").reading());
  robot.encoder("E1").reset();
  robot.motor("M1").set_power(1);
  EXPECT_EQ(now() - start, 2ms);
}

SEEDED_TEST(ScalarMeter, ServesSeveralWatchersAndAReaderAtOnce) {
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

TASK_TEST(ScalarMeter, WatchersOnManyProcessorsAllSeeTheirReading) {
  Simulator simulator;
  Encoder& encoder = simulator.robot().encoder("E1");
  simulator.robot().motor("M1").set_power(100);
  Scope scope;
  for (int goal = 1; goal <= 20; ++goal) {
    scope.go([&, goal] { EXPECT_GE(encoder.reaches(goal), goal); });
    scope.go([&] { EXPECT_FALSE(with_timeout(3ms, [&] { encoder.reaches(-1); })); });
  }
}

VIRTUAL_TEST(ScalarMeter, AWatchThatTimesOutLeavesNoStaleReading) {
  Simulator simulator(wall_ahead(60));
  Sensor& sensor = simulator.robot().sensor("A1");
  EXPECT_FALSE(with_timeout(1s, [&] { sensor.until([](int cm) { return cm < 10; }); }));
  sleep_for(1s);
  drive(simulator.robot(), 100, 100, 1s);
  EXPECT_EQ(wait(sensor.reading()), 34);
}

VIRTUAL_TEST(ScalarMeter, AFailureIsAnErrorAndNeverANumber) {
  struct Unplugged final : Sensor {
    Unplugged() : Sensor("D1") {}
    void request(Duration pause) noexcept override { timer.start(pause); }
    Timer timer{[this] { fail("no such device"); }};
  } sensor;
  EXPECT_EQ(error_of<DeviceError>([&] { sensor.read(); }), "port D1: no such device");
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

struct Stream final : Sensor {
  Stream() : Sensor("D1", Delivery::streamed) {}
  void request(Duration /*pause*/) noexcept override { ++requests; }
  using Sensor::fail;
  using Sensor::forget;
  using Sensor::publish;
  int requests = 0;
};

VIRTUAL_TEST(Meter, AStreamsLatestReadingOrFailureHoldsUntilTheNext) {
  Stream sonar;
  EXPECT_FALSE(with_timeout(1s, [&] { sonar.read(); }));
  sonar.publish(40, 2300);
  EXPECT_EQ(sonar.read(), 40);
  EXPECT_EQ(sonar.read_raw(), 2300);
  EXPECT_FALSE(with_timeout(1s, [&] { sonar.next(); }));
  sonar.fail("unplugged");
  EXPECT_THROW(sonar.read(), DeviceError);
  EXPECT_THROW(sonar.read(), DeviceError);

  sonar.forget();
  sonar.requests = 0;
  const Task<int> reader = spawn([&] { return sonar.read(); });
  sleep_for(1s);
  EXPECT_EQ(sonar.requests, 1);
  sonar.publish(7);
  EXPECT_EQ(reader.join(), 7);
}

VIRTUAL_TEST(Meter, AMoreUrgentReaderRenewsTheRequest) {
  Stream sonar;
  Scope scope;
  for (const int priority : {10, 10, 250}) {
    scope.go([&, priority] { set_priority(priority), wait(sonar.reading()); });
    sleep_for(1ms);
  }
  EXPECT_EQ(sonar.requests, 2);
  sonar.publish(1);
}

VIRTUAL_TEST(Meter, ALoopOfReadsLetsTheStreamsOwnTaskRun) {
  Stream sonar;
  sonar.publish(1);
  Scope scope;
  scope.go([&] { sonar.publish(2); });
  while (sonar.read() != 2) {
  }
}

VIRTUAL_TEST(Meter, NextComesAtTheDevicesPace) {
  Simulator simulator;
  for (int i = 0; i < 10; ++i) simulator.robot().sensor("D1").next();
  EXPECT_EQ(now(), TimePoint(1s));
}

struct FedGyroscope final : IntegratingGyroscope {
  FedGyroscope() : IntegratingGyroscope("gyro") {}
  void request(Duration /*pause*/) noexcept override {}

  using IntegratingGyroscope::fail;

  void feed(Axes rates, Axes gravity, int hundredths) {
    for (int i = 0; i < hundredths; ++i) {
      sleep_for(10ms);
      add_gravity(gravity);
      add_rates(rates, now().time_since_epoch());
    }
  }
};

VIRTUAL_TEST(Gyroscope, SubtractsTheBiasAndIntegratesAClockwiseHeading) {
  FedGyroscope gyroscope;
  auto done = gyroscope.calibrating(1005ms);
  gyroscope.feed({5, -3, 20}, {0, 0, 4096}, 110);
  EXPECT_EQ(wait(done), (Calibration{{5, -3, 20}, {0, 0, 4096}}));
  EXPECT_EQ(gyroscope.read().angles, Axes{});

  gyroscope.feed({5, -3, 20 - 4000}, {}, 200);  // 35 degrees a second
  EXPECT_EQ(gyroscope.read().rates, (Axes{0, 0, -35'000}));
  EXPECT_EQ(gyroscope.read().angles, (Axes{0, 0, 70'000}));
  gyroscope.feed({5, -3, 20 - 4000}, {}, 400);
  EXPECT_EQ(gyroscope.read().angles.z, -150'000);
  sleep_for(2s);  // a gap in the samples is no turn
  gyroscope.feed({5, -3, 20 - 4000}, {}, 1);
  EXPECT_EQ(gyroscope.read().angles.z, -150'000);
}

VIRTUAL_TEST(Gyroscope, BeginsFromTheTiltThatGravityShows) {
  FedGyroscope gyroscope;
  gyroscope.set_calibration({.gravity = {0, 1000, 1000}});
  gyroscope.feed({}, {}, 1);
  EXPECT_EQ(gyroscope.read().angles, (Axes{45'000, 0, 0}));
}

VIRTUAL_TEST(Gyroscope, ACalibrationWithoutReadingsFails) {
  FedGyroscope gyroscope;
  EXPECT_EQ(error_of<DeviceError>([&] { gyroscope.calibrate(1s); }),
            "port gyro: no reading came while calibrating");
  EXPECT_FALSE(gyroscope.calibration());
  gyroscope.fail("silent");
  gyroscope.set_calibration({});
  EXPECT_THROW(gyroscope.read(), DeviceError);
}

}  // namespace
}  // namespace sinew::hal
