// Linked as with SINEW_BOARD=OFF. The robot's front sensor sees a wall that is 20 cm away.
#include <sinew/hal/simulator.hpp>

int main() {
  constexpr double kWallCentre = sinew::hal::kFrontOfRobot.position.x + 20 + 1;
  sinew::hal::Simulator simulator({.walls = {{{kWallCentre, -100}, {kWallCentre, 100}, 2}}});
  return simulator.robot().sensor("A1").read() == 20 ? 0 : 1;
}
