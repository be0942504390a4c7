// Follows the track of worlds/line.xml for one lap: robot_follow_line WORLD [PICTURE]
#include <algorithm>
#include <cstdio>
#include <sinew/cancel.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/main.hpp>

using namespace std::chrono_literals;

namespace {

/// Steers by the difference of two light sensors, until both see the bar across the line.
void follow_line(sinew::hal::Robot& robot) {
  constexpr int kCruise = 60;
  constexpr int kBlack = 65;
  for (sinew::Ticker ticker(10ms);; ticker.tick()) {
    const int left = robot.sensor("A5").read();
    const int right = robot.sensor("A6").read();
    if (std::min(left, right) > kBlack) break;
    robot.motor("M4").set_power(kCruise + right - left);
    robot.motor("M3").set_power(kCruise + left - right);
  }
  robot.stop();
}

}  // namespace

sinew::Options taskoptions() { return {.virtual_time = true}; }

int taskmain(int argc, char** argv) {
  if (argc < 2) return std::fputs("usage: robot_follow_line WORLD [PICTURE]\n", stderr), 2;
  sinew::hal::Simulator simulator(sinew::hal::load_world(argv[1]));
  sinew::hal::Robot& robot = simulator.robot();

  const bool finished = sinew::with_timeout(2min, [&] { follow_line(robot); });
  robot.display().add_label(finished ? "One lap done" : "Lost the line", 10, 10);
  robot.display().redraw();

  const sinew::hal::Report report = simulator.report();
  std::printf("%s after %.0f cm\n", report.display.front().text.c_str(), report.distance);
  for (const auto& region : report.regions) {
    std::printf("%s: entered %d times\n", region.id.c_str(), region.entries);
  }
  if (argc > 2) simulator.save_picture(argv[2]);
  return finished ? 0 : 1;
}
