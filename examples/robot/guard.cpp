// Drives until an obstacle, the Enter key or a timeout, on either robot.
//
//   robot_guard [WORLD [INPUT]]     on the simulator
//   TRIK_CONFIG=DIR robot_guard     on the TRIK board, whose configuration is in DIR
#include <cstdio>
#include <cstdlib>
#include <sinew/hal/simulator.hpp>
#include <sinew/hal/trik.hpp>
#include <sinew/main.hpp>
#include <sinew/select.hpp>

using namespace std::chrono_literals;
using sinew::on;
namespace hal = sinew::hal;

namespace {

void guard(hal::Robot& robot) {
  auto key = robot.keys().pressing(hal::Key::enter);  // counts from here
  robot.motor("M3").set_power(50);
  robot.motor("M4").set_power(50);
  sinew::select(on(robot.sensor("A1").watching([](int cm) { return cm <= 20; }),
                   [](int cm) { std::printf("obstacle at %d cm\n", cm); }),
                on(key, [] { std::puts("stopped by the key"); }),
                on(sinew::after(10s), [] { std::puts("nothing for 10 seconds"); }));
  robot.stop();
}

const char* board_folder() {
  return std::getenv("TRIK_CONFIG");  // NOLINT(concurrency-mt-unsafe): nothing sets it
}

}  // namespace

sinew::Options taskoptions() { return {.virtual_time = board_folder() == nullptr}; }

int taskmain(int argc, char** argv) {
  if (board_folder() != nullptr) {
    hal::Trik board(board_folder());
    guard(board.robot());
  } else {
    hal::SimulatorOptions options;
    if (argc > 2) options.input = hal::load_input(argv[2]);
    hal::Simulator simulator(argc > 1 ? hal::load_world(argv[1]) : hal::World{}, options);
    guard(simulator.robot());
  }
  return 0;
}
