// The exchanges that TRIK Studio has with a robot, as its source makes them.
#include <set>

#include "serve_rig.hpp"

namespace sinew::test {
namespace {

/// In the shape that Studio generates, and with the line ends that it has on Windows.
constexpr const char* kGenerated =
    "var __interpretation_started_timestamp__;\r\nvar pi = 3.141592653589793;\r\n"
    "var main = function()\r\n{\r\n\t__interpretation_started_timestamp__ = Date.now();\r\n"
    "\tbrick.motor(M1).setPower(70);\r\n\tprint(\"вперёд: 1\");\r\n\twhile (true) {}\r\n}\r\n";

void replay_studio(std::size_t processors, void (Peer::*say)(const Frames&) const) {
  ServedRobot rig({}, processors);
  Peer control(rig.control);
  Peer telemetry(rig.telemetry);
  (control.*say)({"version"});
  EXPECT_EQ(control.hear(), "version: 3.1.4");

  (control.*say)({"keepalive", "configVersion"});
  EXPECT_EQ(control.hear(), "configVersion: model-2015");
  (control.*say)({std::string("file:пример.js:") + kGenerated, "run:пример.js"});
  EXPECT_EQ(control.hear(), "print: вперёд: 1\n");
  EXPECT_EQ(rig.power(), 70);
  EXPECT_EQ(read_file(rig.scripts + "/пример.js"), kGenerated);

  // The sandbox runs neither command, and Studio's user is not told so at every stop.
  (control.*say)({"stop",
                  "directScript:script.system(\"killall aplay\"); \n"
                  "script.system(\"killall vlc\");"});
  EXPECT_EQ(control.catch_up(), Frames{});
  EXPECT_EQ(rig.power(), 0);
  (control.*say)({"directScript:script.system(\"killall aplay\"); print(1)"});
  EXPECT_CONTAINS(control.hear(), "info: the shell is not allowed");
  EXPECT_EQ(control.hear(), "print: 1\n");

  // Step by step, the motor runs on from one block to the next.
  (control.*say)({"direct:var p = 30; brick.motor(M1).setPower(p); script.run();",
                  "direct:print(p + 1); script.run();"});
  EXPECT_EQ(control.hear(), "print: 31\n");
  EXPECT_EQ(rig.power(), 30);
  (telemetry.*say)({"keepalive", "sensor:E1", "data"});
  EXPECT_CONTAINS(telemetry.hear(), "sensor:E1:");
  EXPECT_CONTAINS(telemetry.hear(), "allData:A1:");
  (control.*say)({"stop"});
  EXPECT_EQ(control.catch_up(), Frames{});
  EXPECT_EQ(rig.power(), 0);
}

PLAIN_TEST(Studio, ConnectsRunsStepsAndStops) {
  for (const std::size_t processors : {1U, 4U}) replay_studio(processors, &Peer::say);
}

PLAIN_TEST(Studio, DoesSoWithFramesSplitAtEveryByte) { replay_studio(1, &Peer::say_byte_by_byte); }

PLAIN_TEST(Studio, CodeThatItSendsToBeRunAtOnceEndsWithItsConnection) {
  ServedRobot rig;
  const std::string drive = "brick.motor(M1).setPower(50); print(1);";
  for (const std::string last_words : {"", "not a frame"}) {
    for (const std::string& command :
         {"direct:" + drive + "script.run();", "direct:" + drive + "for (;;);",
          "directScript:" + drive + "script.run();", "directScript:" + drive + "for (;;);"}) {
      Peer studio(rig.control);
      EXPECT_EQ(studio.ask(command), "print: 1\n");
      EXPECT_EQ(rig.power(), 50);
      studio.socket.write(last_words);
      studio.socket.close();
      eventually([&] { return rig.power() == 0; });
    }
  }
}

PLAIN_TEST(Studio, AClientThatLeavesStopsNeitherAnUploadedProgramNorAnothersCommands) {
  ServedRobot rig;
  const auto leave = [](Peer& client) {
    client.socket.shutdown_write();
    while (client.hear() != Peer::kClosed) continue;
  };
  Peer first(rig.control);
  EXPECT_EQ(first.ask("direct:print(1)"), "print: 1\n");
  first.say({"file:a.js:" + kEndless});
  EXPECT_EQ(first.ask("run:a.js"), "print: driving\n");
  leave(first);
  EXPECT_EQ(rig.power(), 50);

  Peer second(rig.control);
  EXPECT_EQ(second.ask("direct:print(2)"), "print: 2\n");
  second.say({"stop"});
  second.catch_up();
  Peer third(rig.control);
  EXPECT_EQ(third.ask("direct:brick.motor(M1).setPower(30); print(3)"), "print: 3\n");
  leave(second);
  EXPECT_EQ(rig.power(), 30);
}

PLAIN_TEST(Studio, EveryClientHearsOutputAndErrors) {
  ServedRobot rig;
  Peer bystander(rig.control);
  bystander.catch_up();
  Peer studio(rig.control);
  studio.say({"no such command", "file:a.js:print('5:x');\nnothing();", "run:a.js"});
  for (Peer* const client : {&studio, &bystander}) {
    EXPECT_EQ(client->hear(), "print: 5:x\n");
    EXPECT_CONTAINS(client->hear(), "error: a.js:2: ");
  }
}

PLAIN_TEST(Studio, ARefusedCommandIsExplainedAndStopsNothing) {
  ServedRobot rig;
  Peer studio(rig.control);
  EXPECT_EQ(studio.ask("directScript:" + kEndless), "print: driving\n");
  EXPECT_EQ(studio.ask("run:a.js"), "error: a.js: there is no such file in the scripts folder");
  studio.say({"file:a.py:print(1)"});
  EXPECT_EQ(studio.ask("run:a.py"), "error: a.py: Sinew runs JavaScript, not Python");
  studio.say({std::string("file:a.js:p\0r\0", 14)});
  EXPECT_CONTAINS(studio.ask("run:a.js"), "error: a.js:1: this is not UTF-8");
  EXPECT_EQ(rig.power(), 50);
}

PLAIN_TEST(Studio, AProgramCanIncludeAnotherUpload) {
  ServedRobot rig;
  Peer studio(rig.control);
  studio.say({"file:lib.js:\xEF\xBB\xBFtwice = function (x) { return 2 * x; };"});
  EXPECT_EQ(studio.ask("directScript:include('lib.js'); print(twice(4));"), "print: 8\n");
  const auto sounds = rig.simulator->report().sounds;
  EXPECT_EQ(sounds.count, 1U);
}

PLAIN_TEST(Studio, AnUploadStaysUtf8AmongFilesInAnotherEncoding) {
  ServedRobot rig;
  rig.restart({}, hal::Encoding("windows-1251"));
  Peer studio(rig.control);
  studio.say({"file:new.js:print('да')"});
  EXPECT_EQ(studio.ask("run:new.js"), "print: да\n");
  replace_file(rig.scripts + "/old.js", "print('\xE4\xE0')");
  EXPECT_EQ(studio.ask("run:old.js"), "print: да\n");
}

PLAIN_TEST(Studio, ALongPrintComesInWholeCharacters) {
  ServedRobot rig;
  Peer studio(rig.control);
  studio.say({"directScript:print('x' + '€'.repeat(50000));"});
  std::string text;
  while (!text.ends_with('\n')) {
    const std::string piece = studio.hear().substr(std::strlen("print: "));
    ASSERT_TRUE(piece.starts_with('x') || piece.starts_with("€") || piece == "\n");
    text += piece;
  }
  EXPECT_EQ(text.size(), 150'002U);
}

PLAIN_TEST(Studio, AutorunStartsWithTheServerAndThePowerKeyStopsIt) {
  ServedRobot rig;
  Peer studio(rig.control);
  studio.say({"file:autorun.js:" + kEndless});
  studio.catch_up();
  EXPECT_EQ(rig.power(), 0);
  rig.restart();
  eventually([&] { return rig.power() == 50; });
  rig.robot().keys().report(hal::Key::power, true);
  rig.operator_log.await("autorun.js stopped");
  EXPECT_EQ(rig.power(), 0);
}

PLAIN_TEST(Studio, AFollowerHearsOnlyOfItsOwnProgram) {
  ServedRobot rig;
  Peer first(rig.control);
  Peer second(rig.control);
  EXPECT_EQ(first.ask("follow"), "following");
  EXPECT_EQ(second.ask("follow"), "following");
  first.say({"file:a.js:" + kEndless, "run:a.js"});
  EXPECT_EQ(first.hear(), "print: driving\n");
  second.say({"file:b.js:print('b');", "run:b.js"});
  EXPECT_EQ(second.hear(), "print: b\n");
  EXPECT_EQ(second.hear(), "ended: finished");
  EXPECT_EQ(first.catch_up(), Frames{"ended: stopped"});
}

PLAIN_TEST(Telemetry, AnswersEachRequestAsTriksRuntimeDoes) {
  ServedRobot rig;
  Peer studio(rig.telemetry);
  rig.robot().keys().report(hal::Key::enter, true);
  rig.robot().gamepad().report({.kind = hal::GamepadEvent::Kind::pad, .id = 2, .x = -5, .y = 7});
  const std::string far = std::to_string(rig.robot().sensor("D1").read());
  const std::string gravity = std::to_string(rig.robot().accelerometer().read().axes.z);

  EXPECT_EQ(studio.ask("ports"),
            "ports:analog:A1,A2,A3,A4,A5,A6;digital:D1,D2,D3;special:;encoders:E1,E2,E3,E4");
  EXPECT_EQ(studio.ask("sensor:D1"), "sensor:D1:" + far);
  EXPECT_EQ(studio.ask("sensor:AccelerometerPortZ"), "sensor:AccelerometerPortZ:" + gravity);
  EXPECT_EQ(studio.ask("sensor:GyroscopePortX"), "sensor:GyroscopePortX:0");
  EXPECT_EQ(studio.ask("sensor:button:Enter"), "sensor:Enter:1");
  EXPECT_EQ(studio.ask("sensor:GamepadPad2PosPort"), "sensor:GamepadPad2PosPort:(-5,7)");
  EXPECT_EQ(studio.ask("sensor:Z9"), "sensor:Z9:");
  EXPECT_EQ(studio.ask("stop"), "");

  const std::string all = studio.ask("data");
  EXPECT_CONTAINS(all, ";D1:" + far + ':');
  EXPECT_CONTAINS(all, ";E4:0:0;AccelerometerPort:(0,0," + gravity + ");GyroscopePort:(0,0,0,");
  EXPECT_TRUE(all.ends_with(
      ",0,0,0);GamepadButton1Port:0;GamepadButton2Port:0;GamepadButton3Port:0;"
      "GamepadButton4Port:0;GamepadButton5Port:0;GamepadWheelPort:-101;"
      "GamepadConnectionIndicatorPort:1;GamepadPad1PressedPort:0;GamepadPad2PressedPort:1;"
      "GamepadPad1PosPort:(-101,-101);GamepadPad2PosPort:(-5,7);"
      "Left:0;Up:0;Down:0;Enter:1;Right:0;Power:0;Esc:0"))
      << all;
}

PLAIN_TEST(Telemetry, AFailedDeviceGivesNoNumber) {
  ServedRobot rig;
  Peer studio(rig.telemetry);
  rig.robot().keys().fail("unplugged");
  EXPECT_EQ(studio.ask("sensor:button:Up"), "");
  EXPECT_TRUE(studio.ask("data").ends_with(";GamepadPad2PosPort:(-101,-101)"));
}

PLAIN_TEST(Mail, StudioSeesItAndAStopEndsAReceive) {
  ServedRobot rig;
  hal::Robot other;
  other.attach(std::make_unique<hal::Mailbox>());
  serve::attach_mail_network(rig.scheduler, other, rig.operator_log.network(),
                             {.port = 0, .hull = 4});
  auto& network = other.get<script::MailNetwork>();
  Peer studio(rig.control);
  EXPECT_EQ(studio.ask("directScript:mailbox.send(9, 'x'); for (;;) print(mailbox.receive());"),
            "info: mail for robot 9 was dropped: no such robot is known");
  network.connect(rig.mail.host(), rig.mail.port());
  network.send({0, "привет"});
  EXPECT_EQ((std::set{studio.hear(), studio.hear()}),
            (std::set<std::string>{"mail: sender: 4 contents: привет", "print: привет\n"}));
  studio.say({"stop"});
  EXPECT_EQ(studio.ask("directScript:print('next');"), "print: next\n");
}

}  // namespace
}  // namespace sinew::test
