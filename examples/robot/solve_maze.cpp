// Finds the dark cell of worlds/maze.xml by the right-hand rule: robot_solve_maze WORLD [PICTURE]
#include <cmath>
#include <cstdio>
#include <sinew/cancel.hpp>
#include <sinew/hal/simulator.hpp>
#include <sinew/main.hpp>
#include <sinew/select.hpp>

using namespace std::chrono_literals;
using sinew::on;

namespace {

class Explorer {
 public:
  explicit Explorer(sinew::hal::Robot& robot) : robot_(robot) {}

  /// Gives the number of moves.
  int solve() {
    int moves = 0;
    for (; robot_.sensor("A5").read() < kDark; ++moves) {
      if (is_open("A2")) turn(90);
      while (!is_open("A1")) turn(-90);
      advance();
    }
    return moves;
  }

 private:
  static constexpr int kDark = 50;
  /// What a wheel of 5.6 cm turns over a cell of 45 cm.
  static constexpr int kCellInDegrees = 921;

  bool is_open(const char* port) { return robot_.sensor(port).read() > 30; }

  /// Runs the wheels until `arrival` completes. However the select ends, they stop.
  void drive(int left, int right, sinew::Awaitable auto arrival) {
    const auto stuck = [] { throw std::runtime_error("the robot is stuck"); };
    sinew::select(on(robot_.motor("M4").running_for(left, 10s), stuck),
                  on(robot_.motor("M3").running_for(right, 10s), stuck),
                  on(std::move(arrival), [] {}));
  }

  void advance() {
    robot_.encoder("E4").reset();
    drive(100, 100, robot_.encoder("E4").reaching(kCellInDegrees));
  }

  // The goal is kept apart from what the gyroscope reads, so errors do not add up.
  void turn(int degrees) {
    heading_ += degrees;
    const int sign = degrees > 0 ? 1 : -1;
    drive(20 * sign, -20 * sign, robot_.gyroscope().watching([&](const auto& rotation) {
      return sign * std::remainder(rotation.angles.z / 1000.0 - heading_, 360) >= 0;
    }));
  }

  sinew::hal::Robot& robot_;
  int heading_ = 0;
};

}  // namespace

sinew::Options taskoptions() { return {.virtual_time = true}; }

int taskmain(int argc, char** argv) {
  if (argc < 2) return std::fputs("usage: robot_solve_maze WORLD [PICTURE]\n", stderr), 2;
  sinew::hal::Simulator simulator(sinew::hal::load_world(argv[1]));
  sinew::hal::Robot& robot = simulator.robot();

  const auto moves = sinew::with_timeout(20min, [&] { return Explorer(robot).solve(); });
  robot.display().add_label(moves ? std::to_string(*moves) + " moves" : "No way out", 10, 10);
  robot.display().show_face(moves.has_value());

  const sinew::hal::Report report = simulator.report();
  std::printf("%s, %d collisions\n", report.display.front().text.c_str(), simulator.collisions());
  for (const auto& region : report.regions) {
    if (region.inside) std::printf("ended in: %s\n", region.id.c_str());
  }
  if (argc > 2) simulator.save_picture(argv[2]);
  return moves ? 0 : 1;
}
