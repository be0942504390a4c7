#include <nlohmann/json.hpp>

#include "../helpers.hpp"

namespace sinew::hal {
namespace {

VIRTUAL_TEST(Report, TellsTheWholeRunAsJson) {
  World world = wall_ahead(100);
  world.regions = {{.id = "start", .corner = {-5, -5}, .size = {10, 10}},
                   {.id = "never", .corner = {0, 50}, .size = {10, 10}}};
  world.unmodelled = {"1 ball"};
  Simulator simulator(world);
  Robot& robot = simulator.robot();
  drive(robot, 100, 100, 5s);
  robot.speaker().play_tone(440, 1s);
  robot.speaker().finish();
  robot.speaker().say("done");
  robot.mailbox().send({2, "hi"});
  robot.led().set(Led::Light::orange);
  robot.display().add_label("\"</text>\xFF\n", 1, 2);
  robot.display().redraw();
  // The wall stops it after 372 steps of 10 ms.
  EXPECT_EQ(nlohmann::json::parse(to_json(simulator.report())), nlohmann::json::parse(R"({
    "time": 6.0005, "pose": {"x": 99.9864, "y": 0, "heading": 0}, "distance": 99.9864,
    "totals": {"collisions": 1, "labels": 1, "sounds": 2, "sent_mail": 1},
    "collisions": [{"time": 3.72, "x": 99.9864, "y": 0, "heading": 0}],
    "regions": [{"id": "start", "text": "", "first_entered": 0, "entries": 1, "inside": false}],
    "labels": [{"time": 6, "text": "\"</text>\ufffd\n", "x": 1, "y": 2}],
    "display": [{"text": "\"</text>\ufffd\n", "x": 1, "y": 2}],
    "sounds": [{"time": 5, "kind": "tone", "hertz": 440, "length": 1},
               {"time": 6, "kind": "speech", "text": "done"}],
    "sent_mail": [{"time": 6, "hull": 2, "text": "hi"}],
    "led": "orange", "awaited_input": [], "warnings": [], "unmodelled": ["1 ball"]})"));
}

VIRTUAL_TEST(Report, CountsEachEntryIntoARegionEvenDuringOneLongWait) {
  using enum Region::Shape;
  Simulator simulator({.regions = {{"band", rectangle, {60, -20}, {20, 40}, 2},
                                   {"corner", ellipse, {30, 1}, {10, 10}},
                                   {"disc", ellipse, {20, -5}, {10, 10}}}});
  drive(simulator.robot(), 100, 100, 4s);
  drive(simulator.robot(), -100, -100, 3s);
  const std::vector<RegionVisit> visits = simulator.report().regions;
  ASSERT_EQ(visits.size(), 2U);
  EXPECT_EQ(std::tie(visits[0].id, visits[0].first_entered, visits[0].entries, visits[0].inside),
            std::tuple("disc", 750ms, 2, true));
  EXPECT_EQ(std::tie(visits[1].id, visits[1].entries, visits[1].inside),
            std::tuple("band", 4, false));
}

VIRTUAL_TEST(Report, ListsALabelWhenItAppearsAndKeepsBothEndsOfALongRun) {
  Simulator simulator;
  Display& display = simulator.robot().display();
  for (int i = 0; i < 24'000; ++i) {
    display.clear();
    display.add_label("title", 0, 0);
    display.add_label(std::to_string(i / 2), 0, 30);
    display.redraw();
  }
  const History<Label> labels = simulator.report().labels;
  EXPECT_EQ(labels.count, 12'001U);
  ASSERT_EQ(labels.entries.size(), 2 * History<Label>::kKeptAtEachEnd);
  EXPECT_EQ(labels.entries[2].what.text, "1");
  EXPECT_EQ(labels.entries[2].time, 2 * Simulator::kBusCall);
  EXPECT_EQ(labels.entries.back().what.text, "11999");
}

VIRTUAL_TEST(Report, ListsEachNewLabelWithOrWithoutARedraw) {
  Simulator simulator;
  Display& display = simulator.robot().display();
  for (int i = 0; i < 3; ++i) display.clear(), display.add_label("same", 0, 0), display.redraw();
  for (const char* const text : {"new", "new", "same"}) display.add_label(text, 0, 0);
  Names texts;
  for (const auto& entry : simulator.report().labels.entries) texts.push_back(entry.what.text);
  EXPECT_EQ(texts, (Names{"same", "new", "same"}));
}

VIRTUAL_TEST(Report, WarnsOfMotorsThatDriveNoWheelAndOfLabelsNeverShown) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  robot.motor("M1").set_power(10);
  robot.motor("M2").set_power(10);
  robot.motor("M3").set_power(0);
  robot.display().add_label("42", 0, 0);
  EXPECT_EQ(simulator.report().warnings,
            (Names{"the program powered only motors that drive no wheel (M1, M2); the left wheel "
                   "is on M4 and the right on M3",
                   "the label \"42\" never appeared, as no redraw() followed"}));
  robot.motor("M3").set_power(1);
  robot.display().redraw();
  EXPECT_EQ(simulator.report().warnings, Names{});
}

VIRTUAL_TEST(Report, NamesTheInputThatWasAwaitedOrPolledAtTheEnd) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  EXPECT_FALSE(with_timeout(1h, [&] { robot.keys().pressed(Key::power); }));
  EXPECT_EQ(simulator.report().awaited_input, Names{});
  EXPECT_FALSE(with_timeout(1h, [&] { robot.mailbox().receive(); }));
  EXPECT_FALSE(robot.gamepad().was_pressed(1));
  EXPECT_EQ(simulator.report().awaited_input, (Names{"gamepad", "mail"}));
  const Task<> waiter = spawn([&] { robot.keys().pressed(Key::up); });
  sleep_for(1min);
  EXPECT_EQ(simulator.report().awaited_input, Names{"keys"});
  waiter.cancel();
  waiter.join();
}

bool shows(const Simulator& simulator, Color color) {
  const Image picture = decode_image(simulator.picture(PictureFormat::png), "run.png");
  return std::ranges::count(picture.pixels, 0xFF000000 | color.rgb()) > 200;
}

VIRTUAL_TEST(Picture, ShowsTheDisplayAndWhatTheMarkerDrewOnAnyLengthOfPath) {
  Simulator simulator;
  Robot& robot = simulator.robot();
  EXPECT_FALSE(shows(simulator, kRed));
  robot.marker().down(kRed);
  drive(robot, 100, 100, 5s);
  robot.marker().up();
  drive(robot, 100, 80, 1h);
  robot.display().set_background(kBlue);
  robot.display().redraw();
  EXPECT_TRUE(shows(simulator, kRed));
  EXPECT_TRUE(shows(simulator, kBlue));
}

VIRTUAL_TEST(Picture, AnSvgHoldsNoMarkupFromTheWorld) {
  const Simulator simulator({.regions = {{.size = {50, 50}, .text = "<script>alert(1)</script>"}}});
  const std::string svg = simulator.picture(picture_format("run.SVG"));
  EXPECT_TRUE(svg.ends_with("</svg>\n"));
  EXPECT_EQ(svg.find("script"), std::string::npos);
}

VIRTUAL_TEST(Picture, AFileThatCannotBeWrittenIsAnError) {
  const Simulator simulator;
  EXPECT_EQ(error_of<InputError>([&] { simulator.save_picture("absent/run.svg"); }),
            "absent/run.svg: cannot write it: No such file or directory");
  EXPECT_EQ(error_of<InputError>([&] { simulator.save_picture("run.gif"); }),
            "run.gif: a picture's name must end in .svg or .png");
  EXPECT_THROW(write_output_file("/dev/full", "x"), InputError);
}

}  // namespace
}  // namespace sinew::hal
