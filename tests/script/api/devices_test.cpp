// `brick`, `mailbox` and `gamepad` on the simulator.
#include <sinew/scheduler.hpp>

#include "../cli/command.hpp"
#include "../memory.hpp"
#include "simulated.hpp"

namespace sinew::test {
namespace {

VIRTUAL_TEST(Brick, ListsItsPortsAndGivesNullForOthers) {
  EXPECT_EQ(Simulated(R"(
    print([brick.motorPorts(0), brick.motorPorts(1), brick.motorPorts(2), brick.encoderPorts()]);
    print([brick.sensorPorts(0), brick.sensorPorts(1), brick.sensorPorts(2), brick.pwmCapturePorts()]);
    print([brick.motor(A1), brick.encoder(B1), brick.sensor(M1), brick.lineSensor('video3'),
           brick.soundSensor(F1), brick.irCamera(), brick.pwmCapture(S1), brick.fifo('f'),
           brick.i2c(1, 8), brick.smBusI2c(1, 8), brick.eventDevice('/dev/null')].every(d => d === null));
    print(brick.gamepad() === gamepad, brick.display() === brick.display());)")
                .output,
            "[[M1, M2, M3, M4], [S1, S2, S3, S4, S5, S6], [], [E1, E2, E3, E4]]\n"
            "[[A1, A2, A3, A4, A5, A6], [D1, D2, D3], [], []]\ntrue\ntruetrue\n");
}

VIRTUAL_TEST(Brick, CodeFromElsewhereFindsTheGlobalsThatTheFileNeverNames) {
  EXPECT_EQ(Simulated(R"(
    print(eval('game' + 'pad').wheel(), this['mail' + 'box'].myHullNumber());
    print(eval('mail' + 'box = 5; mail' + 'box'));)")
                .output,
            "-1010\n5\n");
}

VIRTUAL_TEST(Brick, ACallOnAnUnconfiguredPortNamesItAndTheOthers) {
  for (const auto& [call, cause] :
       {std::pair{"brick.encoder(B1).read()", "\"B1\"; the encoder ports are E1, E2, E3, E4"},
        {"brick.motor('S9').setPower(1)", "\"S9\"; the servo ports are S1, S2"},
        {"brick.lineSensor('video3').init(false)", "\"video3\"; the line sensor ports are video1"},
        {"brick.i2c(1, 8).read(0)", "only the real robot has I2C buses"},
        {"for (var i = 0; i < 99; i++) brick.sensor(i); brick.sensor('Z').read()", "\"Z\"; the"},
        {"brick.pwmCapture(S1).duty()", "no PWM capture is configured on port \"S1\""},
        {"brick.eventDevice('/dev/x').on.connect(print)", "event devices, such as /dev/x"},
        {"brick.irCamera().init()", "the infrared camera, is not supported"},
        {"brick.graphicsWidget()", "graphicsWidget() is not supported"},
        {"brick.display().graphicsWidget()", "graphicsWidget() is not supported"}}) {
    const std::string output = Simulated(call).output;
    EXPECT_TRUE(holds(output, cause)) << output;
  }
}

VIRTUAL_TEST(Brick, MotorsAndServosClampUnlessToldNotTo) {
  EXPECT_EQ(Simulated(R"(
    var motor = brick.motor(M1), servo = brick.motor(S1), seen = [];
    for (var device of [motor, servo]) {
      device.setPower(120), seen.push(device.power());
      device.brake(), seen.push(device.power());
      device.powerOff(), seen.push(device.power());
    }
    servo.setPower(120, false), motor.setPeriod(1000);
    print([seen, servo.power(), motor.period()]);
    motor.brake(10), motor.setPower(100), script.wait(1000);
    print([brick.encoder(E1).read(), brick.encoder(E1).readRawData()].map(n => n > 500));
    brick.stop();
    print([motor.power(), servo.power()]);)")
                .output,
            "[[100, 0, 0, 90, 90, 0], 120, 1000]\n[true, true]\n[0, 0]\n");
}

VIRTUAL_TEST(Brick, SensorsReadTheWorldAndCanBeReplaced) {
  EXPECT_EQ(Simulated(R"(
    print([A1, A3, A5, D1].map(port => brick.sensor(port).read()));
    print([brick.battery().readVoltage(), brick.accelerometer().read()]);
    var scan = brick.lidar().read();
    print([scan.length, scan[0], scan[180], brick.lidar().readRaw().length]);
    brick.configure(A1, 'lightSensor');
    print(brick.sensor(A1).read());
    brick.sensor(D1).init();
    brick.sensor(D1).newData.connect((cm, raw, time) => (print([cm, time.mcsec > 0]), script.quit()));
    script.run();)",
                      "", wall_ahead(31.25))
                .output,
            "[32, 0, 0, 32]\n[12, [0, 0, 4065]]\n[360, 40, 0, 36000]\n0\n[32, true]\n");
}

VIRTUAL_TEST(Brick, TheGyroscopeSignalsTheEndOfItsCalibration) {
  EXPECT_EQ(Simulated(R"(
    var gyro = brick.gyroscope(), began = Date.now(), stamps = [];
    brick.motor(M4).setPower(50), script.wait(1000), brick.stop();
    print([gyro.read().length, gyro.readRawData().length, gyro.read()[6] > 40000]);
    gyro.calibrationFinished.connect(() => {
      print([Math.round((Date.now() - began) / 1000), gyro.isCalibrated(), gyro.read()[6]]);
      gyro.setCalibrationValues([1, 2, 3, 4, 5, 6]);
      print(gyro.getCalibrationValues());
      gyro.newData.connect((values, time) => {
        if (stamps.push(time.mcsec) < 2) return;
        print([values[3] === time.mcsec, Math.round(script.timeInterval(stamps[1], stamps[0]) / 1000)]);
        try { gyro.setCalibrationValues([1]) } catch (error) { print(error.name), script.quit() }
      });
    });
    gyro.calibrate(10000);
    print(gyro.isCalibrated());
    script.run();)")
                .output,
            "[7, 3, true]\ntrue\n[11, true, 0]\n[1, 2, 3, 4, 5, 6]\n[true, 10]\nError\n");
}

VIRTUAL_TEST(Brick, TheCameraSeesTheFloor) {
  const Simulated run(R"(
    var photo = getPhoto(), still = brick.getStillImage();
    print([photo.length, photo[9680].toString(16), script.getPhoto().length, still.length, still.slice(0, 3)]);
    var colors = brick.colorSensor(video2), line = brick.lineSensor(video1);
    brick.stopped.connect(() => print('a camera stopped'));
    line.stopped.connect(() => print('line stopped'));
    colors.init(false), line.init(true), line.detect();
    print([colors.read(2, 2), colors.read(0, 4), line.read().slice(0, 2), brick.objectSensor(video1).read().length,
           line.getDetectParameters().length]);
    colors.stop(), colors.stop(), brick.stop();)",
                      "", {.floor_color = {0x10, 0x80, 0xF0}});
  EXPECT_EQ(run.output,
            "[19200, 1080f0, 19200, 230400, [16, 128, 240]]\n"
            "[[16, 128, 240], [16, 128, 240], [-3, 86], 3, 6]\n"
            "a camera stopped\nline stopped\na camera stopped\n");
}

PLAIN_TEST(Brick, ANewThreadsTopLevelUsesUpNoPhoto) {
  const Folder folder;
  const auto draw_photos = [&] {
    hal::Simulator({.floor_color = {0, 0, 1}}).save_picture(folder / "1.png");
    hal::Simulator({.floor_color = {0, 0, 2}}).save_picture(folder / "2.png");
  };
  Scheduler({.processors = 1}).spawn(draw_photos).join();
  const ChildResult result = run_in(folder, R"(
    var first = getPhoto()[20 * 160 + 20];
    function look() { print([first, getPhoto()[20 * 160 + 20]]) }
    Threading.startThread('t', look);)",
                                    {"--photos", "."});
  EXPECT_EQ(result.out, "[1, 2]\n") << result;
}

VIRTUAL_TEST(Brick, KeysLatchSignalAndBlock) {
  EXPECT_EQ(Simulated(R"(
    var keys = brick.keys();
    keys.buttonPressed.connect((code, value) => print(code, ':', value));
    print([keys.buttonCode(false), keys.buttonCode(), keys.isPressed(28), keys.isPressed(28 + 256)]);
    print([keys.buttonCode(), keys.wasPressed(28), keys.wasPressed(28)]);)",
                      "1 key Enter")
                .output,
            "28:1\n[-1, 28, true, false]\n28:0\n[-1, true, false]\n");
}

VIRTUAL_TEST(Brick, TheGamepadIsPolledAndSignals) {
  EXPECT_EQ(
      Simulated(R"(
    var state = () => print([gamepad.isConnected(), gamepad.isPadPressed(1), gamepad.padX(1), gamepad.padY(1),
        gamepad.wheel(), gamepad.buttonIsPressed(3), gamepad.buttonWasPressed(3)]);
    for (let name of ['pad', 'padUp', 'button', 'wheelEvent', 'custom', 'connected', 'disconnected'])
      gamepad[name].connect((...values) => print(name, values));
    state(), script.wait(1500), state(), script.wait(1000);
    var were = [gamepad.disconnect(), gamepad.disconnect()];
    state(), print(were);)",
                "1 pad 1 10 -20\n1.2 wheel 30\n1.4 btn 3\n2 pad 1 up\n2.1 custom a b")
          .output,
      "[false, false, -101, -101, -101, false, false]\nconnected[]\npad[1, 10, -20]\n"
      "wheelEvent[30]\nbutton[3, 1]\n[true, true, 10, -20, 30, true, true]\npadUp[1]\n"
      "custom[a b]\ndisconnected[]\n[false, false, -101, -101, 30, false, false]\n[true, false]\n");
}

SEEDED_TEST(BrickSeeded, APadsReleaseNeverOvertakesItsMovements) {
  hal::Simulator simulator;
  const auto burst = [](script::Thread& self, const script::Data& /*data*/) {
    for (const char* const line : {"pad 1 up", "pad 1 0 7", "btn 2", "pad 1 0 8", "pad 1 up"}) {
      self.robot().gamepad().report(hal::parse_gamepad_line(line).value());
    }
    return script::Datum();
  };
  std::string heard;
  script::Program(simulator.robot(), {.output = [&](std::string_view text) { heard += text; },
                                      .stack_size = Rig::kSmallStack,
                                      .functions = {{"burst", {burst}}}})
      .run(javascript(R"(
        gamepad.pad.connect(print), gamepad.pad.disconnect(print), burst(), script.wait(1);
        gamepad.padUp.connect(print), gamepad.button.connect(print), gamepad.pad.connect(print);
        burst(), script.wait(1);)"));
  EXPECT_EQ(heard, "1\n107\n21\n108\n1\n");
}

VIRTUAL_TEST(Brick, MailStaysQueuedAfterItsSignalAndAWaitForItCanBeEnded) {
  const Simulated run(R"(
    mailbox.newMessage.connect((hull, text) => print(hull, ' says ', text));
    mailbox.connectionStatusChanged.connect(print);
    print([mailbox.receive(false), mailbox.receive(), mailbox.hasMessages()]);
    script.wait(1500), print(mailbox.hasMessages()), mailbox.clearQueue();
    script.repeat(5000, mailbox.stopWaiting);
    print(mailbox.receive() === '');
    mailbox.joinNetwork('', -1, 4), mailbox.send(9, 1.5), mailbox.send('all');
    print([mailbox.myHullNumber(), mailbox.isConnected(), mailbox.myIp(), mailbox.isEnabled(), mailbox.hasServer()]);
    mailbox.resetCompleted.connect(() => print('reset')), mailbox.reset(), script.wait(1);
    try { mailbox.send('x'.repeat(3e5)) } catch (error) { print(error.message) })",
                      "1 mail 7 one\n2 mail 8 two");
  EXPECT_EQ(run.output,
            "7 says one\n[, one, false]\n8 says two\ntrue\ntrue\n[4, false, , true, false]\nreset\n"
            "too long a message to send; the limit is 262144 bytes\n");
  std::string sent;
  for (const auto& [time, mail] : run.report.sent_mail.entries) {
    sent += std::to_string(mail.hull) + ':' + mail.text + ' ';
  }
  EXPECT_EQ(sent, "9:1.5 -1:all ");
  EXPECT_EQ(run.notices, "the network is not allowed, so mailbox.send reached no other robot\n");
}

VIRTUAL_TEST(Brick, TheDisplayDraws) {
  const Simulated run(R"(
    var display = brick.display();
    display.addLabel('gone', 1, 1), display.removeLabels();
    display.setBackground('Yellow'), display.setPainterColor('#0000ff');
    display.drawRect(10, 10, 20, 20, true), display.drawRect(40, 10, 20, 20);
    display.drawEllipse(100, 20, 10, 10, true);
    display.setPainterColor('reddish'), display.setPainterWidth(6);
    display.drawLine(0, 100, 240, 100), display.drawPoint(50, 150), display.drawArc(100, 200, 40, 40, 0, 180);
    display.addLabel(42, 5, 280, 12), display.redraw();)");
  constexpr hal::Color kBlue{0, 0, 255};
  constexpr hal::Color kYellow{255, 255, 0};
  for (const auto& [x, y, color] : {std::tuple{20, 20, kBlue},
                                    {50, 20, kYellow},
                                    {100, 20, kBlue},
                                    {9, 102, hal::kBlack},
                                    {50, 150, hal::kBlack},
                                    {120, 200, hal::kBlack},
                                    {120, 240, kYellow}}) {
    EXPECT_EQ(run.screen.at(x, y).rgb(), color.rgb()) << x << ", " << y;
  }
  EXPECT_EQ(run.report.display, (std::vector{hal::Label{"42", 5, 280, 12}}));
  EXPECT_EQ(run.notices, "black was used for the unknown colour \"reddish\"\n");
}

VIRTUAL_TEST(Brick, ADisplayThatIsUpShowsEachChangeWithoutARedraw) {
  const auto shown_after = [](const std::string& calls) {
    const Simulated run("var d = brick.display(); d.addLabel('a', 1, 1);" + calls +
                        "; d.addLabel('b', 1, 30)");
    std::string texts = run.output;
    for (const hal::Label& label : run.report.display) texts += label.text;
    return run.display_was_used ? texts : "(hidden)";
  };
  for (const char* const call :
       {"d.redraw()", "d.setBackground('red')", "brick.smile()", "d.show([0], 1, 1, 'rgb32')"}) {
    EXPECT_EQ(shown_after(call), "ab") << call;
  }
  for (const char* const call :
       {"d.removeLabels()", "d.redraw(), d.clear()", "d.redraw(), d.reset()"}) {
    EXPECT_EQ(shown_after(call), "b") << call;
  }
  for (const char* const call :
       {"d.drawPoint(1, 1)", "d.clear()", "d.redraw(), d.hide()", "d.redraw(), brick.stop()"}) {
    EXPECT_EQ(shown_after(call), "(hidden)") << call;
  }
}

VIRTUAL_TEST(Brick, TheDisplayShowsPixelsWithoutARedraw) {
  for (const auto& [arguments, rgb] : {std::pair{"[0x102030], 1, 1, 'rgb32'", 0x102030U},
                                       {"[0x10, 0x20, 0x30], 1, 1, 'RGB888'", 0x102030U},
                                       {"[0x40], 1, 1, 'grayscale8'", 0x404040U}}) {
    EXPECT_EQ(
        Simulated(std::string("brick.display().show(") + arguments + ')').screen.at(120, 160).rgb(),
        rgb);
  }
  for (const std::string call :
       {"show([1, 2], 1, 1, 'rgb888')", "show([1], 65536, 65536, 'rgb32')",
        "show([1], -1, -1, 'rgb32')", "show([1], 1, 1, 'cmyk')", "showImage('absent.png')"}) {
    const Simulated run("brick.display()." + call);
    EXPECT_FALSE(run.display_was_used);
    EXPECT_TRUE(run.notices.starts_with("show")) << call << run.output;
  }
  const hal::Image face = Simulated("brick.smile()").screen;
  EXPECT_EQ(Simulated("brick.display().showImage('media/trik_smile_normal.png')").screen.pixels,
            face.pixels);
  EXPECT_NE(Simulated("brick.sadSmile()").screen.pixels, face.pixels);
  EXPECT_FALSE(Simulated("brick.smile(); brick.display().hide()").display_was_used);
}

PLAIN_TEST(Brick, ShowsAndPlaysFilesFromBesideTheProgram) {
  const Folder folder;
  run_in(folder, "", {"--picture", "a.png"});
  folder.write("b.wav", "");
  const ChildResult result =
      run_in(folder,
             "brick.display().showImage('a.png'); brick.display().showImage('p.js');"
             "brick.playSound('b.wav'); brick.playSound('c.wav')",
             {"--report", "r.json"});
  EXPECT_TRUE(!holds(result.err, "a.png") && holds(result.err, "p.js") &&
              holds(result.err, "c.wav"))
      << result;
  EXPECT_TRUE(holds(folder.read("r.json"), "b.wav"));
}

VIRTUAL_TEST(Brick, SoundsTheLedAndTheMarker) {
  const Simulated run(R"(
    brick.say('hi; rm'), brick.playTone(440, 100), brick.playTone(-1, 100), brick.led().orange();
    var pen = brick.marker(), seen = [pen.isDown()];
    pen.down('red'), seen.push(pen.isDown()), pen.up(), seen.push(pen.isDown());
    pen.setDown(true), print([seen, pen.isDown()]);
    brick.repeat(5, brick.quit), brick.wait(1000), print('too late');)");
  EXPECT_EQ(run.output, "[[false, true, false], true]\n");
  ASSERT_EQ(run.report.sounds.count, 2U);
  EXPECT_EQ(run.report.sounds.entries[0].what.text, "hi; rm");
  EXPECT_EQ(run.report.sounds.entries[1].what.hertz, 440);
  EXPECT_EQ(run.report.led, hal::Led::Light::orange);
}

SEEDED_TEST(BrickSeeded, ANewThreadsTopLevelNeitherActsNorTakesInputNorWaitsForIt) {
  const Simulated run(R"(
    function second() { print([brick.keys().wasPressed(KeysEnum.Up), mailbox.receive()]) }
    brick.say('once'), mailbox.send('once');
    brick.keys().wasPressed(KeysEnum.Up);
    while (!brick.keys().wasPressed(KeysEnum.Enter)) script.wait(100);
    while (brick.keys().isPressed(KeysEnum.Enter));
    brick.keys().buttonCode(), mailbox.receive();
    Threading.startThread('t', second);)",
                      "0.5 key Enter\n0.8 mail 1 a\n0.9 mail 1 b\n1 key Up");
  EXPECT_EQ(run.output, "[true, b]\n");
  EXPECT_EQ(run.report.sounds.count + run.report.sent_mail.count, 2U);
}

VIRTUAL_TEST(Brick, ANewThreadSeesTheMailAndTheKeyThatItsStarterWaitedFor) {
  for (const auto& [call, value] :
       {std::pair{"mailbox.receive()", "go\n"}, {"brick.keys().buttonCode()", "28\n"}}) {
    EXPECT_EQ(Simulated(std::string("var order = ") + call +
                            "; function show() { print(order) } Threading.startThread('t', show)",
                        "1 mail 1 go\n2 key Enter")
                  .output,
              value);
  }
}

VIRTUAL_TEST(Brick, EightHoursOfSensorsAndDisplayHoldMemoryFlat) {
  hal::Simulator simulator(wall_ahead(50));
  std::vector<std::ptrdiff_t> hourly;
  hourly.reserve(8);
  const auto weigh = [&](script::Thread& /*self*/, const script::Data& /*data*/) {
    hourly.push_back(heap_bytes());
    return script::Datum();
  };
  // The engine's own memory is not on the heap, so it has a limit that a leak would pass.
  script::Program program(simulator.robot(),
                          {.stack_size = Rig::kSmallStack, .functions = {{"weigh", {weigh}}}});
  const script::Outcome outcome = program.run(javascript(R"(
    script.repeat(3600000, weigh);
    for (var i = 0, began = Date.now(); Date.now() - began < 8 * 3600000; i++) {
      var display = brick.display();
      if (i % 240 === 0) display.clear();
      display.addLabel(brick.sensor(A1).read() + ' cm, ' + brick.gyroscope().read()[3] % 9973, 1, 1);
      display.drawPoint(i % 240, brick.sensor(D1).read());
      display.redraw();
      script.wait()" + std::to_string(100'000 / scaled(100)) +
                                                             ")}",
                                                         {.memory_limit = 2 << 20}));
  ASSERT_EQ(hourly.size(), 8U) << outcome.report();
  // The report's history of labels is full within three hours. A leak of 4 bytes a turn then shows.
  EXPECT_TRUE(!kCanWeighMemory || hourly.back() - hourly[2] < 64'000) << hourly.back() - hourly[2];
}

}  // namespace
}  // namespace sinew::test
