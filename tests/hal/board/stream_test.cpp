// The board's devices that send at their own pace: keys, sonar, IMU, lidar and FIFOs.
#include <fcntl.h>

#include "helpers.hpp"

namespace sinew::test {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

void echo(MockInput& sonar, int centimetres, int microseconds) {
  sonar.send_packet({{EV_ABS, ABS_DISTANCE, centimetres}, {EV_ABS, ABS_MISC, microseconds}});
}

template <class Meter>
auto reading_stamped(Meter& meter, std::int64_t stamp) {
  return meter.until([=](const auto& reading) { return reading.stamp.count() == stamp; });
}

PLAIN_TEST(BoardKeys, ReportPressesReleasesAndKeysThatWereAlreadyDown) {
  MockBoard mock;
  mock.keys.set_state({EV_KEY, KEY_LEFT, 1});
  hal::Trik board(mock.folder());
  hal::Keys& keys = board.robot().keys();
  eventually([&] { return keys.is_pressed(hal::Key::left); });

  auto events = keys.events().subscribe();
  mock.keys.press(BTN_1);  // whose low byte is the code of Esc
  mock.keys.press(KEY_POWER);
  mock.keys.send_packet({{EV_KEY, KEY_POWER, 2}});
  mock.keys.release(KEY_POWER);
  for (const bool pressed : {true, false}) {
    const hal::KeyEvent event = events.receive();
    EXPECT_EQ(event.key, hal::Key::power);
    EXPECT_EQ(event.pressed, pressed);
  }
  EXPECT_TRUE(keys.was_pressed(hal::Key::power));
}

PLAIN_TEST(BoardKeys, FailWhileUnpluggedAndComeBack) {
  Rig rig;
  rig.mock.keys.await_opened();
  rig.mock.keys.unplug();
  const std::string text = error_of<hal::DeviceError>([&] { rig->keys().pressed(hal::Key::up); });
  EXPECT_TRUE(text.starts_with("port keys: /dev/input/")) << text;
  EXPECT_CONTAINS(text, "No such device");
  rig.mock.keys.plug_in();
  eventually([&] { return !throws<hal::DeviceError>([&] { return rig->keys().held(); }); });
}

PLAIN_TEST(BoardSonar, GivesCentimetresAndMinusOneForNoEcho) {
  Rig rig;
  echo(rig.mock.sonar, 50, 2910);
  rig->sensor("D1").until([](int centimetres) { return centimetres == 50; });
  EXPECT_EQ(rig->sensor("D1").read_raw(), 2910);
  EXPECT_EQ(rig->sensor("D1").next(), 50);  // though the kernel sends no unchanged value
  echo(rig.mock.sonar, -1, -1);
  rig->sensor("D1").until([](int centimetres) { return centimetres == -1; });
}

PLAIN_TEST(BoardSonar, ThatHasNeverReportedHasNoEcho) {
  Rig rig;
  EXPECT_EQ(rig->sensor("D1").read(), -1);
}

PLAIN_TEST(BoardSonar, ItsMedianCatchesUpWithAValueThatIsSentOnlyOnce) {
  Rig rig(R"(<D1><rangeSensor filter="median3"/></D1>)");
  for (const int microseconds : {2910, 2911, 2912}) echo(rig.mock.sonar, 50, microseconds);
  echo(rig.mock.sonar, 10, 582);
  rig->sensor("D1").until([](int centimetres) { return centimetres == 10; });
}

PLAIN_TEST(BoardSonar, StopsPingingUntilItIsNextRead) {
  Rig rig;
  echo(rig.mock.sonar, 50, 2910);
  rig->sensor("D1").until([](int centimetres) { return centimetres == 50; });
  EXPECT_TRUE(rig.mock.sonar.is_open());
  rig->stop();
  eventually([&] { return !rig.mock.sonar.is_open(); });
  rig.mock.sonar.set_state({EV_ABS, ABS_DISTANCE, 70});
  rig->sensor("D1").until([](int centimetres) { return centimetres == 70; });
}

PLAIN_TEST(BoardSonar, UnpluggedOrCutShortIsAnError) {
  Rig rig;
  rig.mock.sonar.await_opened();
  // Again and again, since the node is reopened and the failure then passes.
  eventually([&] {
    rig.mock.sonar.send_bytes("short");
    return error_of<hal::DeviceError>([&] { return rig->sensor("D1").read(); })
        .starts_with("port D1: /dev/input/");
  });
  rig.mock.sonar.unplug();
  eventually([&] { return failure_of(rig->sensor("D1")).ends_with("No such device"); });
}

PLAIN_TEST(BoardSonar, LoadsItsModuleIfItsNodeIsMissing) {
  Rig rig(R"(<D1><rangeSensor eventFile="/sys/no-sonar"/></D1>)");
  eventually([&] { return rig.mock.bed.read("/log") == "modprobe [--] [hcsr04]\n"; });
}

PLAIN_TEST(BoardImu, DecodesBothSensorsAndMapsTheGyroscopesAxesByModel) {
  for (const auto& [model, axes] : {std::pair{"l3gd20h\n", hal::Axes{100, 200, 32'767}},
                                    {"l3gd20\n", hal::Axes{200, -100, 32'767}}}) {
    const MockBoard mock;
    mock.bed.write("/sys/bus/iio/devices/iio:device1/name", model);
    hal::Trik board(mock.folder());
    mock.send_acceleration({-8192, 1, 4096}, 5);
    mock.send_rotation({100, -200, 32'767}, 6 * kSecond);
    EXPECT_EQ(reading_stamped(board.robot().accelerometer(), 5).axes, (hal::Axes{-8192, 1, 4096}));
    const hal::Rotation rotation = reading_stamped(board.robot().gyroscope(), 6 * kSecond);
    EXPECT_EQ(rotation.raw, axes);
    EXPECT_EQ(rotation.rates.x, axes.x * 875 / 100);
  }
}

PLAIN_TEST(BoardImu, CalibratesFromBothSensorsAndThenIntegratesTheHeading) {
  Rig rig;
  hal::Gyroscope& gyroscope = rig->gyroscope();
  run({.virtual_time = true}, [&] {
    auto calibration = gyroscope.calibrating(1s);
    blocking([&] {  // holds the time still
      rig.mock.send_acceleration({0, 0, 4096}, 1);
      rig.mock.send_rotation({3, 0, 10}, 1);
      reading_stamped(rig->accelerometer(), 1);
      reading_stamped(gyroscope, 1);
    });
    EXPECT_EQ(wait(calibration), (hal::Calibration{{3, 0, 10}, {0, 0, 4096}}));
  });
  for (int step = 0; step <= 10; ++step)
    rig.mock.send_rotation({3, 0, 4010}, 1 + step * kSecond / 10);
  EXPECT_NEAR(reading_stamped(gyroscope, 1 + kSecond).angles.z, -35'000, 2);
}

PLAIN_TEST(BoardImu, AnUnpluggedOrSilentSensorIsAnError) {
  Rig rig(R"(<boardAccelPort><accelerometer/></boardAccelPort>
             <boardGyroPort><gyroscope silenceMs="1"/></boardGyroPort>)");
  EXPECT_EQ(failure_of(rig->gyroscope()), "port boardGyroPort: it has sent no reading for 1 ms");
  rig.mock.send_acceleration({1, 2, 3}, 5);
  reading_stamped(rig->accelerometer(), 5);
  unplug(rig.mock.accelerometer);
  EXPECT_CONTAINS(failure_of(rig->accelerometer()), "port boardAccelPort: /dev/iio:device0");
}

PLAIN_TEST(BoardImu, ASilentGyroscopeIsStillAnErrorWithANewCalibration) {
  Rig rig(R"(<boardGyroPort><gyroscope silenceMs="1"/></boardGyroPort>)");
  failure_of(rig->gyroscope());
  rig->gyroscope().set_calibration({{3, 0, 10}, {0, 0, 4096}});
  EXPECT_CONTAINS(failure_of(rig->gyroscope()), "it has sent no reading");
}

PLAIN_TEST(BoardLidar, GivesAWholeTurnDespiteBadFramesAndFailsWhenUnplugged) {
  Rig rig;
  EXPECT_FALSE(is_raw(rig.mock.lidar));  // until it is wanted
  Scheduler scheduler({.processors = 1});
  const Task<hal::Scan> first = scheduler.spawn([&] { return rig->lidar().read(); });
  eventually([&] { return is_raw(rig.mock.lidar); });
  for (int sector = 0; sector < 16; ++sector) {
    std::string bad = lidar_frame(sector * 2250, std::vector(30, 9));
    bad.back() ^= 1;
    send(rig.mock.lidar, lidar_frame(sector * 2250, std::vector(45, 1000 + sector)) + bad);
  }
  const hal::Scan scan = first.join();
  EXPECT_EQ(scan[10], 1000);
  EXPECT_EQ(scan[350], 1015);
  EXPECT_EQ(std::ranges::count(scan, 0), 0);
  EXPECT_EQ(rig->lidar().read_raw().at(2300), 1001);

  // The terminal's number goes to whoever asks next, so the node must no longer lead there.
  rig.mock.bed.write("/dev/no-lidar", "");
  ASSERT_EQ(std::rename(rig.mock.bed.real("/dev/no-lidar").c_str(),
                        rig.mock.bed.real("/dev/ttyS1").c_str()),
            0);
  unplug(rig.mock.lidar);
  EXPECT_CONTAINS(failure_of(rig->lidar()), "port lidarPort: /dev/ttyS1");
}

PLAIN_TEST(BoardLidar, WithNothingOnItsLineIsAnError) {
  Rig rig(R"(<lidarPort><lidar silenceMs="1"/></lidarPort>)");
  EXPECT_CONTAINS(failure_of(rig->lidar()), "it has sent no reading for 1 ms");
}

PLAIN_TEST(BoardFifo, KeepsEveryLineAndOutlastsItsWriters) {
  const MockBoard mock;
  const hal::DeviceFile keeper = mock.bed.add_pipe("/run/pipe");
  mock.set_model("<pipe><fifo/></pipe>");
  hal::Trik board(mock.folder());
  auto& fifo = board.robot().get<hal::FifoSensor>("pipe");
  auto lines = fifo.lines().subscribe();
  auto data = fifo.data().subscribe();
  send({keeper.path(), O_WRONLY}, "one\r\ntwo\nthr");
  EXPECT_EQ(data.receive(), "one\r\ntwo\nthr");
  send({keeper.path(), O_WRONLY}, "ee\n");
  for (const char* const line : {"one", "two", "three"}) EXPECT_EQ(lines.receive(), line);
}

PLAIN_TEST(BoardFifo, NoLongerFailsOnceItIsOpenThoughNothingHasCome) {
  Rig rig("<pipe><fifo/></pipe>");
  auto& fifo = rig->get<hal::FifoSensor>("pipe");
  const auto fails = [](auto& feed) {
    auto events = feed.subscribe();
    return throws<hal::DeviceError>(
        [&] { return with_timeout(1ms, [&] { return events.receive(); }); });
  };
  eventually([&] { return fails(fifo.data()) && fails(fifo.lines()); });
  const hal::DeviceFile keeper = rig.mock.bed.add_pipe("/run/pipe");
  eventually([&] { return !fails(fifo.data()) && !fails(fifo.lines()); });
}

PLAIN_TEST(BoardGamepad, FollowsItsServiceAndSkipsNonsense) {
  Rig rig;
  send(rig.mock.gamepad, "pad 1 x\npad 2 10 -20\nbtn 3 down\n");
  eventually([&] { return rig->gamepad().was_pressed(3); });
  EXPECT_EQ(rig->gamepad().pad(1), std::nullopt);
  EXPECT_EQ(rig->gamepad().pad(2).value_or(hal::Gamepad::Touch{}).y, -20);
}

PLAIN_TEST(BoardGamepad, WithoutItsServiceItLeavesAnotherSourcesControlsAlone) {
  MockBoard mock;
  mock.set_model("<gamepad file='/run/no-such-service'/>");
  hal::Trik board(mock.folder());
  hal::Gamepad& gamepad = board.robot().gamepad();
  gamepad.report({.kind = hal::GamepadEvent::Kind::pad, .id = 1, .x = 5});
  EXPECT_FALSE(with_timeout(1200ms, [&] {  // two attempts to open it
    wait(gamepad.events().matching());
  }));
  EXPECT_TRUE(gamepad.pad(1).has_value());
}

}  // namespace
}  // namespace sinew::test
