// Motors, encoders, analog sensors and the battery, down to the bytes on the bus.
#include "helpers.hpp"

namespace sinew::test {
namespace {

PLAIN_TEST(Coprocessor, AMotorStartsStoppedAndGetsItsPeriodOnce) {
  Rig rig("<M2><slowMotor/></M2>");
  EXPECT_EQ(rig.start, (Log{"48 w 15 00", "48 w 11 10 27"}));
  rig->motor("M2").set_power(100);
  rig->motor("M2").set_period(4096);
  EXPECT_EQ(rig.mock.coprocessor.take_log(), (Log{"48 w 15 9c", "48 w 15 9c", "48 w 11 00 10"}));
  EXPECT_THROW(rig->motor("M2").set_period(65'536), hal::DeviceError);
}

PLAIN_TEST(Coprocessor, PowerGoesThroughTheCurveAndIsNegatedUnlessInverted) {
  Rig rig("<M1><slowMotor/></M1> <M2><slowMotor/></M2>");
  rig->motor("M1").set_power(25);
  rig->motor("M2").set_power(25);
  rig->motor("M1").set_power(-500);
  rig->motor("M1").set_raw_power(25);
  rig->motor("M1").set_raw_power(127);
  EXPECT_EQ(rig.mock.coprocessor.take_log(),
            (Log{"48 w 14 0a", "48 w 15 f6", "48 w 14 9c", "48 w 14 19", "48 w 14 64"}));
}

PLAIN_TEST(Coprocessor, ABrakeLetsGoUnlessPowerIsSetFirst) {
  Rig rig("<M1><powerMotor/></M1> <M2><powerMotor/></M2>");
  MockI2c& bus = rig.mock.coprocessor;
  run([&] {
    rig->motor("M1").brake(1h);
    rig->motor("M2").brake(1h);
    EXPECT_EQ(bus.take_log(), (Log{"48 w 14 7f", "48 w 15 81"}));

    rig->motor("M1").brake(50ms);
    rig->motor("M1").set_power(40);
    rig->motor("M2").brake(60ms);
    bus.await_written(0x15, 0);
    EXPECT_EQ(bus.written(0x14), 40);
  });
}

PLAIN_TEST(Coprocessor, AReconfiguredMotorHasItsOwnPeriodUntilTheReset) {
  Rig rig("<M1><powerMotor/></M1>");
  rig->configure("M1", "slowMotor");
  rig->motor("M1").set_power(25);
  EXPECT_EQ(std::ranges::count(rig.mock.coprocessor.take_log(), "48 w 10 10 27"), 1);
  rig->reset();
  rig->motor("M1").set_power(25);
  EXPECT_EQ(rig.mock.coprocessor.written(0x14), 25);
  EXPECT_EQ(std::ranges::count(rig.mock.coprocessor.take_log(), "48 w 10 00 10"), 1);
}

PLAIN_TEST(Coprocessor, EncodersScaleIn64Bits) {
  Rig rig;
  rig.mock.coprocessor.set(0x30, static_cast<std::uint32_t>(-315));
  rig.mock.coprocessor.set(0x31, 1'570'000'000);
  EXPECT_EQ(rig->encoder("E1").read(), 200);
  EXPECT_EQ(rig->encoder("E1").read_raw(), -315);
  EXPECT_EQ(rig->encoder("E2").read(), 1'000'000'000);
  rig->encoder("E2").reset();
  EXPECT_EQ(rig.mock.coprocessor.take_log(),
            (Log{"48 w 30 r 4", "48 w 30 r 4", "48 w 31 r 4", "48 w 31 00"}));
}

PLAIN_TEST(Coprocessor, AnalogSensorsAndTheBatteryAreWords) {
  Rig rig;
  rig.mock.coprocessor.set(0x25, 322);
  rig.mock.coprocessor.set(0x23, 100);
  rig.mock.coprocessor.set(0x21, 500);
  rig.mock.coprocessor.set(0x26, 900);
  EXPECT_EQ(rig->sensor("A1").read(), 25);
  EXPECT_EQ(rig->sensor("A3").read(), 1);
  EXPECT_EQ(rig->sensor("A5").read(), 47);
  EXPECT_EQ(rig->battery().read(), 11'662);
  EXPECT_EQ(rig.mock.coprocessor.take_log(),
            (Log{"48 w 25 r 2", "48 w 23 r 2", "48 w 21 r 2", "48 w 26 r 2"}));
}

PLAIN_TEST(Coprocessor, AConditionIsPolledUntilItHolds) {
  Rig rig(R"(<A5><lightSensor filter="median3"/></A5>)");
  rig.mock.coprocessor.set(0x21, 30);
  std::vector<int> seen;
  rig->sensor("A5").until([&](int light) {
    seen.push_back(light);
    if (seen.size() == 2) rig.mock.coprocessor.set(0x21, 1023);
    return light == 100;
  });
  EXPECT_EQ(seen, (std::vector{0, 0, 0, 100}));
}

PLAIN_TEST(Coprocessor, ABusErrorNamesPortAndCauseAndDoesNotLast) {
  Rig rig;
  rig.mock.coprocessor.fail_with(EREMOTEIO);
  EXPECT_EQ(error_of<hal::DeviceError>([&] { return rig->sensor("A1").read(); }),
            "port A1: /dev/i2c-2: device 0x48: cannot read command 0x25: Remote I/O error");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { return rig->encoder("E1").read(); }),
                  "port E1: ");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->encoder("E1").reset(); }), "port E1: ");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { rig->motor("M1").set_power(9); }), "port M1: ");
  rig.mock.coprocessor.fail_with(0);
  EXPECT_EQ(rig->sensor("A1").read(), 84);
  rig->motor("M1").set_power(10);
  EXPECT_EQ(rig.mock.coprocessor.written(0x14), 10);
}

PLAIN_TEST(Coprocessor, ARunWhoseCommandFailsEndsItsSelectAndStopsTheOtherWheel) {
  Rig rig;
  MockI2c& bus = rig.mock.coprocessor;
  auto sound_run = rig->motor("M1").running_for(50, 1h);
  bus.await_written(0x14, 50);
  bus.fail_next(1, EREMOTEIO);
  EXPECT_EQ(error_of<hal::DeviceError>([&] {
              select(on(sound_run, [] {}), on(rig->motor("M2").running_for(50, 1h), [] {}));
            }),
            "port M2: /dev/i2c-2: device 0x48: cannot write command 0x15: Remote I/O error");
  bus.await_written(0x14, 0);
  EXPECT_EQ(rig->motor("M2").power(), 0);
}

PLAIN_TEST(Coprocessor, ARunWhoseStopFailsSaysSoAndGoesOnStopping) {
  Rig rig;
  MockI2c& bus = rig.mock.coprocessor;
  auto finished_run = rig->motor("M1").running_for(50, 0s);
  bus.await_written(0x14, 50);
  bus.fail_with(EIO);
  EXPECT_THROW(wait(finished_run), hal::DeviceError);
  bus.fail_with(0);
  bus.await_written(0x14, 0);
}

PLAIN_TEST(Coprocessor, AShortOrImpossibleAnswerIsNoReading) {
  Rig rig;
  rig.mock.coprocessor.set(0x30, 1, 3);
  rig.mock.coprocessor.set(0x25, 0xFFFF);
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { return rig->encoder("E1").read(); }),
                  "a short answer");
  EXPECT_CONTAINS(error_of<hal::DeviceError>([&] { return rig->sensor("A1").read(); }),
                  "answered 65535");
}

PLAIN_TEST(Coprocessor, AStopThatFailsIsRepeated) {
  Rig rig;
  rig->motor("M1").set_power(50);
  rig.mock.coprocessor.fail_next(3, EIO);
  rig->motor("M1").stop();
  rig.mock.coprocessor.await_written(0x14, 0);
  EXPECT_EQ(rig.mock.coprocessor.take_log(), (Log{"48 w 14 32", "48 w 14 00"}));
}

PLAIN_TEST(Coprocessor, AStopOvertakesQueuedReadsAndCommands) {
  Rig rig;
  MockI2c& bus = rig.mock.coprocessor;
  const hal::I2cDevice own(rig.board->i2c_bus(2), 0x1D);
  run({.processors = 1}, [&] {
    Scope scope;
    bus.hold();
    scope.go([&] { rig->sensor("A1").read(); });
    bus.await_held();
    scope.go([&] { rig->encoder("E1").read(); });
    scope.go([&] { rig->motor("M1").set_power(70); });
    scope.go({.priority = 255}, [&] { own.read_byte(1); });
    spawn({.priority = 0}, [] {}).join();
    rig->motor("M1").stop();
    bus.release();
  });
  EXPECT_EQ(bus.take_log(), (Log{"48 w 25 r 2", "48 w 14 00", "1d w 01 r 1", "48 w 30 r 4"}));
}

PLAIN_TEST(Coprocessor, ATaskOnASlowBusDelaysNoOther) {
  Rig rig;
  run({.processors = 1}, [&] {
    rig.mock.coprocessor.hold();
    const Task<int> slow = spawn([&] { return rig->sensor("A1").read(); });
    rig.mock.coprocessor.await_held();

    // The bus stays stuck through all of this, on the only processor.
    EXPECT_EQ(spawn([] { return 1; }).join(), 1);
    EXPECT_EQ(with_timeout(1ms, [&] { return rig->encoder("E1").read(); }), std::nullopt);
    rig->servo("S1").set_position(0);
    hal::I2cDevice(rig.board->i2c_bus(1), 0x10).write_byte(1, 2);
    auto press = rig->keys().pressing(hal::Key::up);
    rig.mock.keys.press(KEY_UP);
    wait(press);
    EXPECT_FALSE(slow.done());

    rig.mock.coprocessor.release();
    EXPECT_EQ(slow.join(), 84);
  });
}

}  // namespace
}  // namespace sinew::test
