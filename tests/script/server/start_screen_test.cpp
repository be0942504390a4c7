// The start screen and the Power key, on a simulated robot.
#include "serve_rig.hpp"

namespace sinew::test {
namespace {

using hal::Key;

struct Pupil {
  explicit Pupil(const Frames& programs = {}, const std::string& power_off = "") {
    std::filesystem::create_directory(rig.scripts);
    for (const std::string& name : programs) {
      replace_file(rig.scripts + '/' + name, "print('" + name + "')");
    }
    rig.robot().mailbox().set_hull(7);
    rig.options.start_screen = true;
    rig.options.power_off = power_off;
    rig.restart();
    await_screen("Hull 7");
  }

  void tap(Key key) {
    rig.robot().keys().report(key, true);
    rig.robot().keys().report(key, false);
  }

  /// One line for each label, with a star before the chosen program.
  std::string screen() {
    std::string text;
    if (!rig.robot().display().visible()) return text;
    for (const hal::Label& label : rig.robot().display().labels()) {
      text += (label.color == hal::kWhite ? "*" : "") + label.text + '\n';
    }
    return text;
  }

  void await_screen(const std::string& part) {
    eventually([&] { return screen().find(part) != std::string::npos; });
  }

  ServedRobot rig;
};

PLAIN_TEST(StartScreen, ShowsTheRobotAndOnlyThoseFilesThatArePrograms) {
  Pupil pupil({"b.js", "линия.JS", "a.qts", "c.py", ".hidden.js", "two\nlines.js"});
  std::filesystem::create_directory(pupil.rig.scripts + "/folder.js");
  Peer(pupil.rig.control).say({"file:new.js:"});
  std::string screen;
  eventually([&] {  // a battery that is slow to answer is shown at the next refresh
    screen = pupil.screen();
    return screen.find("1 of 4") != std::string::npos && screen.find(" V\n") != std::string::npos;
  });
  EXPECT_TRUE(testing::internal::RE::PartialMatch(screen, "^Hull 7 +1[0-9]\\.[0-9] V\n")) << screen;
  EXPECT_EQ(screen.substr(screen.find('\n') + 1),
            "127.0.0.1\n*a.qts\nb.js\nnew.js\nлиния.JS\n1 of 4. Enter starts it.\n");
}

PLAIN_TEST(StartScreen, TheKeysChooseAmongSeveralPagesAndStartAProgram) {
  Frames names;
  for (char letter = 'a'; letter <= 'j'; ++letter) names.push_back(letter + std::string(".js"));
  Pupil pupil(names);
  Peer studio(pupil.rig.control);
  studio.catch_up();
  pupil.tap(Key::up);
  pupil.await_screen("127.0.0.1\ni.js\n*j.js\n10 of 10");
  for (const Key key : {Key::down, Key::down, Key::enter}) pupil.tap(key);
  EXPECT_EQ(studio.hear(), "print: b.js\n");
  pupil.await_screen("a.js\n*b.js\n");

  studio.say({"file:0.js:"});
  pupil.await_screen("*b.js\nc.js\nd.js\ne.js\nf.js\ng.js\n3 of 11");
}

PLAIN_TEST(StartScreen, SaysWhenItIsIdleAndStillObeysTheKeys) {
  std::atomic<bool> was_idle = false;
  Pupil pupil({"a.js", "b.js"});
  pupil.rig.options.on_idle = [&] { was_idle = true; };
  pupil.rig.restart();
  eventually([&] { return was_idle.load(); });
  pupil.tap(Key::down);
  pupil.await_screen("*b.js");
}

PLAIN_TEST(StartScreen, AProgramHasTheDisplayAndTheKeysToItself) {
  Pupil pupil;
  pupil.tap(Key::enter);
  EXPECT_CONTAINS(pupil.screen(), "No programs yet");
  Peer studio(pupil.rig.control);
  studio.say({"file:b.js:"});
  pupil.await_screen("*b.js");
  studio.say(
      {"file:a.js:print(brick.keys().wasPressed(KeysEnum.Enter));"
       "brick.display().addLabel('mine', 0, 0); brick.display().redraw();"
       "while (!brick.keys().wasPressed(KeysEnum.Enter)) script.wait(1);"});
  pupil.await_screen("*b.js\n2 of 2");
  pupil.tap(Key::up);

  // The key repeats while it is held, and nothing starts until it is released.
  for (int i = 0; i < 3; ++i) pupil.rig.robot().keys().report(Key::enter, true);
  pupil.await_screen("*a.js");
  EXPECT_EQ(studio.catch_up(), Frames{});
  pupil.rig.robot().keys().report(Key::enter, false);
  EXPECT_EQ(studio.hear(), "print: false\n");
  pupil.await_screen("mine");
  EXPECT_EQ(pupil.screen(), "mine\n");

  // The press that ends the program does not start it again, even if it is released later.
  pupil.tap(Key::down);
  pupil.rig.robot().keys().report(Key::enter, true);
  pupil.await_screen("*a.js");
  pupil.rig.robot().keys().report(Key::enter, false);
  pupil.tap(Key::down);
  pupil.await_screen("*b.js");
  EXPECT_EQ(studio.catch_up(), Frames{});
}

PLAIN_TEST(StartScreen, ComesBackAfterEveryKindOfStop) {
  Pupil pupil;
  const std::vector<std::function<void(Peer&)>> stops{[](Peer& studio) { studio.say({"stop"}); },
                                                      [](Peer& studio) { studio.socket.close(); },
                                                      [&](Peer&) { pupil.tap(Key::power); }};
  for (const auto& stop : stops) {
    Peer studio(pupil.rig.control);
    EXPECT_EQ(studio.ask("direct:" + kEndless), "print: driving\n");
    EXPECT_EQ(pupil.screen(), "");
    stop(studio);
    pupil.await_screen("Hull 7");
  }
}

PLAIN_TEST(StartScreen, AnErrorStaysUntilAKeyIsPressed) {
  for (const auto& [code, error] : {std::pair{"nothing()", "nothing"}, {"'\xFF'", "UTF-8"}}) {
    Pupil pupil({"a.js"});
    replace_file(pupil.rig.scripts + "/a.js", code);
    pupil.tap(Key::enter);
    pupil.await_screen(error);
    // Until the screen has heard of the error, a key counts as the program's.
    eventually([&] {
      pupil.tap(Key::escape);
      return pupil.screen().starts_with("Hull 7");
    });
    EXPECT_EQ(pupil.screen().find(error), std::string::npos);
  }
}

PLAIN_TEST(StartScreen, OnlyALongPressOfPowerSwitchesOff) {
  const Folder folder;
  Pupil pupil({}, "echo off >> '" + folder / "log" + "'; exit 3");
  pupil.tap(Key::power);
  const TimePoint pressed = now();
  pupil.rig.robot().keys().report(Key::power, true);
  pupil.rig.operator_log.await("exit 3 ended with status 3");
  EXPECT_GE(now() - pressed, 3s);
  EXPECT_EQ(read_file(folder / "log"), "off\n");
}

}  // namespace
}  // namespace sinew::test
