// What a replay records. player_test.py plays such pages in a browser.
#include <nlohmann/json.hpp>
#include <sinew/hal/replay.hpp>

#include "field.hpp"

namespace sinew::hal {
namespace {

using ThreadState = Timeline::State;

nlohmann::json run_in(const std::string& page) {
  const std::string_view opening = R"(type="application/json">)";
  const std::size_t begin = page.find(opening) + opening.size();
  return nlohmann::json::parse(page.substr(begin, page.find('<', begin) - begin));
}

VIRTUAL_TEST(Replay, HoldsThePathTheRaysTheDisplayAndTheVerdict) {
  Judged run("", 2000);
  const Replay replay(run.simulator);
  run.robot.display().add_label("hidden", 0, 0);
  run.robot.display().clear();
  drive(run.robot, 100, 100, 1500ms);
  run.robot.display().add_label("shown", 1, 2);
  run.robot.display().draw_line(0, 0, 9, 9);
  run.robot.display().redraw();
  run.robot.led().set(Led::Light::red);
  run.verdict();
  const nlohmann::json json = run_in(replay.html("title"));
  // 40.3 cm further on, the sensor is 76.9 cm from the wall.
  EXPECT_EQ(json["poses"].front().dump(), "[0,88,88,0,-1,80]");
  EXPECT_EQ(json["poses"].back().dump(), "[20005,491,88,0,-1,77]");
  EXPECT_EQ(json["labels"].dump(), R"([[15000,[1,2,20,0,"shown"]]])");
  EXPECT_EQ(json["screens"].size(), 2U);
  EXPECT_EQ(json["lights"].dump(), "[[15005,1]]");
  EXPECT_EQ(json["verdict"].dump(),
            R"([20005,"failure","Program worked for too long time","timelimit",1,0.0])");
}

VIRTUAL_TEST(Replay, ChangesNothingInTheRun) {
  const auto report = [](bool records) {
    World world = wall_ahead(10);
    world.noisy_motors = world.noisy_sensors = true;
    Simulator simulator(world);
    std::optional<Replay> replay;
    if (records) replay.emplace(simulator);
    Robot& robot = simulator.robot();
    for (int i = 0; i < 50; ++i) {
      robot.motor("M3").set_power(50 + robot.sensor("A1").read());
      robot.motor("M4").set_power(60);
      sleep_for(13ms);
      robot.display().draw_point(i, i);
      sleep_for(14ms);
    }
    const Pose pose = simulator.pose();
    return std::tuple(pose.position.x, pose.position.y, pose.heading);
  };
  EXPECT_EQ(report(true), report(false));
}

VIRTUAL_TEST(Replay, ShortWaitsAreMixedInALongRunButLongOnesStay) {
  Simulator simulator;
  Replay replay(simulator);
  const auto spend = [&](ThreadState state, const char* detail, Duration length) {
    replay.timeline().set_state("main", state, detail);
    sleep_for(length);
  };
  for (int i = 0; i < 20'000; ++i) {
    spend(ThreadState::running, "", 1ms);
    spend(ThreadState::sleeping, "9 ms", 9ms);
    if (i == 99) spend(ThreadState::joining, "other", 5s);
  }
  const nlohmann::json spans = run_in(replay.html(""))["lanes"][0][1];
  EXPECT_EQ(spans[0].dump(), "[0,1,null]");
  EXPECT_EQ(spans[1].dump(), R"([10000,3,"other"])");
  EXPECT_EQ(spans[2].dump(), "[60000,1,null]");
  EXPECT_EQ(spans.back().dump(), R"([2049910,1,"9 ms"])");
}

VIRTUAL_TEST(Replay, AnHourThatFillsEveryListStaysUnderTheLimitAndAllItsTextStaysText) {
  std::mt19937 random(1);
  const auto noise = [&](int width, int height) {
    Image image{width, height};
    for (int i = 0; i < width * height; ++i)
      image.pixels.push_back(0xFF000000 | static_cast<std::uint32_t>(random()));
    return image;
  };
  World world{.equipment = World::Equipment{.lidar = true}};
  world.pictures.push_back({std::make_shared<const Image>(noise(500, 500)), {}, {200, 200}});
  Simulator simulator(world);
  Replay replay(simulator);
  Robot& robot = simulator.robot();
  robot.motor("M3").set_power(100);
  const std::string markup = "</script><!--\xFF" + std::string(200, '<');
  for (int second = 0; second < 3600; ++second) {
    const std::string name = std::to_string(second % 70) + markup;
    for (int i = 0; i < 2; ++i) {
      replay.timeline().set_state(name, static_cast<ThreadState>(second % 3 + i), markup);
      sleep_for(500ms);
    }
    replay.timeline().add_message(name, name, markup);
    replay.timeline().add_output(name, std::to_string(second) + markup);
    robot.display().add_label(name, 0, 0);
    robot.display().redraw();
    robot.speaker().say(markup);
    if (second % 500 == 0) robot.display().show_image(noise(240, 320));
  }
  const std::string page = replay.html(markup, markup);
  EXPECT_LT(page.size(), Replay::kMostBytes);
  EXPECT_EQ(page.find("<!--"), std::string::npos);
  const nlohmann::json json = run_in(page);
  EXPECT_GT(json["poses"].size(), 3600U);
  EXPECT_TRUE(json["output"]["rows"].front()[2].get<std::string>().starts_with("0</script>"));
  EXPECT_TRUE(json["output"]["rows"].back()[2].get<std::string>().starts_with("3599</script>"));
  EXPECT_EQ(json["output"]["rows"].size() + json["output"]["omitted"].get<std::size_t>(), 3600U);
  EXPECT_EQ(json["hasMoreThreads"], true);
}

}  // namespace
}  // namespace sinew::hal
