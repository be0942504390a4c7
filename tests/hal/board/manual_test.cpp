// The code that the manual shows, and the example that also runs on the simulator.
#include "helpers.hpp"
#include "support/child.hpp"

namespace sinew::test {
namespace {

void drive_up_to_the_wall(const std::string& folder) {
  sinew::hal::Trik board(folder);  // by default /home/root/trik
  sinew::hal::Robot& robot = board.robot();
  robot.motor("M3").set_power(50);
  robot.motor("M4").set_power(50);
  robot.sensor("A1").until([](int centimetres) { return centimetres <= 20; });
}  // the motors stop here, or however else the program ends

PLAIN_TEST(BoardManual, DrivesUpToTheWall) {
  MockBoard mock;
  run([&] {
    go(drive_up_to_the_wall, mock.folder());
    mock.coprocessor.await_written(0x17, -50);
    mock.coprocessor.set(0x25, 511);
  });
  EXPECT_EQ(mock.coprocessor.written(0x16), 0);
}

std::optional<int> read_temperature() {
  sinew::hal::I2cBus bus("/dev/i2c-1");
  const sinew::hal::I2cDevice thermometer(bus, 0x48);
  thermometer.write_byte(0x01, 0x60);
  return sinew::with_timeout(1min, [&] { return thermometer.read_word(0x00); });
}

PLAIN_TEST(BoardManual, ReadsADeviceOfItsOwn) {
  MockBoard mock;
  mock.user_bus.set(0x00, 345);
  EXPECT_EQ(read_temperature(), 345);
  EXPECT_EQ(mock.user_bus.take_log(), (Log{"48 w 01 60", "48 w 00 r 2"}));
}

#ifdef ROBOT_GUARD
PLAIN_TEST(BoardManual, TheSelectExampleSeesAnObstacleOrAKey) {
  for (const bool by_key : {false, true}) {
    MockBoard mock;
    Child example({ROBOT_GUARD}, {.environment = {"TRIK_CONFIG=" + mock.folder(), kNoSleepAtExit}});
    mock.coprocessor.await_written(0x17, -50);
    // Its select has begun once it reads the sensor.
    eventually([&] { return std::ranges::count(mock.coprocessor.take_log(), "48 w 25 r 2") > 0; });
    if (by_key) {
      mock.keys.press(KEY_ENTER);
    } else {
      mock.coprocessor.set(0x25, 511);
    }
    const ChildResult result = example.finish();
    EXPECT_EQ(result.out, by_key ? "stopped by the key\n" : "obstacle at 15 cm\n") << result;
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(mock.coprocessor.written(0x17), 0);
  }
}
#endif

}  // namespace
}  // namespace sinew::test
