// `sinew run --robot trik`, on the mocked board.
#include <algorithm>
#include <csignal>

#include "../cli/command.hpp"
#include "mock/board.hpp"
#include "support/eventually.hpp"

namespace sinew::test {
namespace {

Child start_on(const MockBoard& mock, const std::string& text) {
  return Child(command_for({"--robot", "trik", "--config", mock.folder()}),
               {.environment = {kNoSleepAtExit}, .input = text});
}

void expect_output(Child& child, const std::string& output) {
  const ChildResult result = child.finish();
  EXPECT_EQ(result.out, output) << result;
  EXPECT_EQ(result.status, 0);
}

PLAIN_TEST(OnTheBoard, CtrlCOrThePowerKeyStopsTheProgramAndTheMotors) {
  for (const bool by_key : {false, true}) {
    MockBoard mock;
    Child child = start_on(mock, R"(
      function again() { for (;;) brick.motor(M2).setPower(40) }
      brick.motor(M1).setPower(70);
      Threading.startThread('t', again);
      try { for (;;); } finally { brick.motor(M1).setPower(100) })");
    mock.coprocessor.await_written(0x14, 70);
    mock.coprocessor.await_written(0x15, -40);
    by_key ? mock.keys.press(KEY_POWER) : child.send_signal(SIGINT);
    const ChildResult result = child.finish();
    EXPECT_EQ(result.status, by_key ? 0 : 130) << result;
    EXPECT_EQ(mock.coprocessor.written(0x14), 0);
    EXPECT_EQ(mock.coprocessor.written(0x15), 0);
  }
}

PLAIN_TEST(OnTheBoard, LastWordsAreSaidWithTheMotorsOffUntilCtrlCOrThePowerKey) {
  for (const bool by_key : {false, true}) {
    MockBoard mock;
    mock.bed.add_program("say", "echo > begun; exec sleep 1000");
    Child child = start_on(mock, R"(
      brick.motor(M1).setPower(70);
      while (!brick.keys().wasPressed(KeysEnum.Enter)) script.wait(1);
      brick.say('a long story'))");
    mock.coprocessor.await_written(0x14, 70);
    mock.keys.press(KEY_ENTER);
    mock.coprocessor.await_written(0x14, 0);
    eventually([&] { return !mock.bed.read("/begun").empty(); });
    by_key ? mock.keys.press(KEY_POWER) : child.send_signal(SIGINT);
    const ChildResult result = child.finish();
    EXPECT_EQ(result.status, by_key ? 0 : 130) << result;
  }
}

PLAIN_TEST(OnTheBoard, DevicesAreTheConfiguredOnesAndAFailedOneThrows) {
  MockBoard mock;
  mock.coprocessor.set(0x25, 511);
  mock.coprocessor.set(0x31, 314);
  mock.bed.write("/sys/capture/mode", "0");
  mock.bed.write("/sys/capture/frequency", "50,51,52\n");
  mock.bed.write("/sys/capture/duty", "130%\n");
  Child child = start_on(mock, R"(
    var eye = brick.sensor(A1), encoder = brick.encoder(E2);
    print([eye.read(), eye.readRawData(), encoder.read(), encoder.readRawData()]);
    print([brick.marker() === null, brick.encoderPorts()]);
    brick.configure(S1, 'pwmCapture');
    var capture = brick.pwmCapture(S1);
    print([capture.frequency(), capture.duty(), capture.dutyRaw()]);
    while (!brick.keys().wasPressed(KeysEnum.Enter)) script.wait(1);
    try { eye.read() } catch (error) { print(error.message.slice(0, 7)) })");
  child.await_output("130]");
  mock.coprocessor.set(0x25, 2000);
  mock.keys.press(KEY_ENTER);
  expect_output(child,
                "[15, 511, 200, 314]\n[true, [E1, E2]]\n[[50, 51, 52], 100, 130]\nport A1\n");
}

PLAIN_TEST(OnTheBoard, ARawPowerOf127BrakesAndAPeriodHasADefault) {
  MockBoard mock;
  Child child = start_on(mock, R"(
    var motor = brick.motor(M1), servo = brick.motor(S1);
    motor.setPower(127, false), motor.setPower(126, false), motor.setPower(-127, false), motor.setPeriod();
    servo.setPeriod(10000), servo.setPower(90), print([servo.frequency(), servo.duty()]);
    servo.setPeriod(), print([motor.period(), servo.frequency(), brick.encoder(M1) === null]);)");
  expect_output(child, "[100, 21]\n[20000, 50, true]\n");
  MockI2c::Log powers = mock.coprocessor.take_log();
  std::erase_if(powers, [](const std::string& line) {
    return !line.starts_with("48 w 14") || line.ends_with(" 00");
  });
  powers.erase(std::ranges::unique(powers).begin(), powers.end());
  EXPECT_EQ(powers, (MockI2c::Log{"48 w 14 7f", "48 w 14 64", "48 w 14 7f"}));
}

PLAIN_TEST(OnTheBoard, APhotoIsTheMedianOfEachFourPixels) {
  const MockBoard mock;
  constexpr std::size_t kPixels = std::size_t{320} * 240;
  std::string frame = std::string(kPixels, '\x10') + std::string(kPixels, '\x80');  // black
  for (const std::size_t white : {0U, 2U, 3U, 4U, 5U, 324U}) frame[white] = '\xEB';
  mock.bed.write("/dev/video0", frame);
  Child child = start_on(mock, "print(getPhoto().slice(0, 4).map(rgb => rgb.toString(16)))");
  expect_output(child, "[0, 7f7f7f, ffffff, 0]\n");
}

PLAIN_TEST(OnTheBoard, I2cRegistersTravelAsOnTrik) {
  MockBoard mock;
  mock.user_bus.set(0x02, 0x030201);
  Child child = start_on(mock, R"(
    for (var device of [brick.smBusI2c(1, 0x20), brick.i2c(1, 0x21), brick.i2c(1, 0x22, 2)]) {
      device.send(0x102, 0x1234, 'w');
      print([device.read(2), device.read(2, 'w'), device.readX(2, 3)]);
    }
    device.send(1, 2);
    print([brick.i2c(3, 1), brick.i2c(1, 999), brick.i2c(1, 1, 3)].every(d => d === null));)");
  expect_output(child, "[1, 513, [1, 2, 3]]\n[1, 513, [1, 2, 3]]\n[1, 513, [1, 2, 3]]\ntrue\n");
  MockI2c::Log writes = mock.user_bus.take_log();
  std::erase_if(writes, [](const std::string& line) { return holds(line, " r "); });
  EXPECT_EQ(writes,
            (MockI2c::Log{"20 w 02 34 12", "21 w 02 12 34", "22 w 01 02 12 34", "22 w 00 01 02"}));
}

PLAIN_TEST(OnTheBoard, AnEventDeviceIsNarrowedByTypeAndCode) {
  MockBoard mock;
  MockInput joystick(mock.bed, "/dev/input/event90");
  Child child = start_on(mock, R"(
    var device = brick.eventDevice('/dev/input/event90'), heard = [];
    var hear = name => (...values) => heard.push(name + values.slice(0, -1));
    device.on.connect(hear('any '));
    device.onEvent(Events.Absolute).on.connect(hear('axis '));
    device.onEvent(Events.Key).code(PadEventCodes.BtnA).on.connect(hear('A '));
    print('ready ', brick.eventDevice('/dev/null') === null);
    while (heard.length < 8) script.wait(1);
    brick.stopEventDevice('/dev/input/event90');
    print(heard.join(';'));
    brick.eventDevice('/dev/input/event90').on.connect(print);)");
  child.await_output("ready");
  joystick.send_packet(
      {{EV_ABS, ABS_X, 5}, {EV_KEY, BTN_B, 1}, {EV_KEY, BTN_A, 1}, {EV_ABS, ABS_X, 5}});
  expect_output(
      child,
      "ready true\nany 3,0,5;axis 0,5;any 1,305,1;any 1,304,1;A 1;any 3,0,5;axis 0,5;any 0,0,0\n");
}

PLAIN_TEST(OnTheBoard, AFifoGivesItsNewestLineAndSignalsEach) {
  const MockBoard mock;
  const hal::DeviceFile pipe = mock.bed.add_pipe("/run/pipe");
  mock.set_model("<pipe><fifo/></pipe>");
  Child child = start_on(mock, R"(
    var fifo = brick.fifo('pipe'), lines = [], bytes = [];
    fifo.newLine.connect(line => lines.push(line));
    fifo.newData.connect(piece => bytes.push(...piece));
    print([typeof mailbox, fifo.hasLine(), fifo.hasData(), fifo.read(), fifo.readRaw(), getPhoto()]);
    while (lines.length < 2 || bytes.length < 4) script.wait(1);
    print([lines, bytes, fifo.hasLine(), fifo.read(), fifo.read(), fifo.readRaw(), fifo.hasData()]);)");
  child.await_output("]\n");
  send(pipe, "a\nb\n");
  expect_output(child,
                "[undefined, false, false, , [], []]\n"
                "[[a, b], [97, 10, 98, 10], true, b, , [97, 10, 98, 10], false]\n");
}

PLAIN_TEST(OnTheBoard, TheSoundSensorTalksToItsDaemon) {
  const MockBoard mock;
  mock.set_model("<microphones><soundSensor/></microphones>");
  const hal::DeviceFile commands = mock.bed.add_pipe("/run/sound.in");
  const hal::DeviceFile reports = mock.bed.add_pipe("/run/sound.out");
  Child child = start_on(mock, R"(
    var ears = brick.soundSensor('microphones');
    ears.init(false), ears.volume(3), print(ears.read());)");
  const std::string expected = "video_out 0\nvolcoeff 3\n";
  EXPECT_EQ(receive(commands, expected.size()), expected);
  send(reports, "sound: 15 100 200\n");
  expect_output(child, "[15, 100, 200]\n");
}

PLAIN_TEST(OnTheBoard, ABadConfigurationIsStatus2) {
  const MockBoard mock;
  mock.set_model("<M9><powerMotor/></M9>");
  const ChildResult result = start_on(mock, "print(1)").finish();
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(holds(result.err, "model-config.xml:1:")) << result;
}

}  // namespace
}  // namespace sinew::test
