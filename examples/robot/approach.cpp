// Drives a simulated robot up to a wall, and backs away from it.
#include <cstdio>
#include <sinew/hal/simulator.hpp>
#include <sinew/main.hpp>
#include <sinew/select.hpp>

using namespace std::chrono_literals;

sinew::Options taskoptions() { return {.virtual_time = true}; }

int taskmain(int /*argc*/, char** /*argv*/) {
  sinew::hal::Simulator simulator({.walls = {{.begin = {100, -50}, .end = {100, 50}}}});
  sinew::hal::Robot& robot = simulator.robot();
  sinew::hal::Motor& left = robot.motor("M4");
  sinew::hal::Motor& right = robot.motor("M3");

  // Whichever of these happens first, both motors stop.
  sinew::select(sinew::on(left.running_for(80, 10s), [] { std::puts("no wall"); }),
                sinew::on(right.running_for(80, 10s), [] { std::puts("no wall"); }),
                sinew::on(robot.sensor("A1").watching([](int cm) { return cm <= 20; }),
                          [](int cm) { std::printf("wall at %d cm\n", cm); }));

  robot.encoder("E4").reset();
  left.set_power(-50);
  right.set_power(-50);
  robot.encoder("E4").reaches(-360);
  robot.halt();

  std::printf("one turn of the wheels later, at %d cm\n", robot.sensor("A1").read());
  return 0;
}
