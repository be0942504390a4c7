// The maze workloads: generates the world, and times `sinew run` in it.
#include "maze.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <random>
#include <sinew/hal/bus/device_file.hpp>

#include "workloads.hpp"

namespace bench {
namespace {

constexpr int kWalls = 2000;
constexpr int kCellsInARow = 45;
constexpr int kCell = 60;  // centimetres
constexpr int kSimulatedSeconds = 200;

/// Each cell has a wall above it or on its left. The robot starts in the middle one.
std::string maze() {
  const auto point = [](int x, int y) { return std::to_string(x) + ':' + std::to_string(y); };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same maze each time
  std::string xml = "<root><settings sizeUnit='cm'/><world><walls>\n";
  for (int wall = 0; wall < kWalls; ++wall) {
    const int x = wall % kCellsInARow * kCell - kCellsInARow * kCell / 2;
    const int y = wall / kCellsInARow * kCell - kCellsInARow * kCell / 2;
    const std::string end = random() % 2 == 0 ? point(x + kCell, y) : point(x, y + kCell);
    xml += "<wall begin='" + point(x, y) + "' end='" + end + "'/>\n";
  }
  return xml + "</walls></world></root>\n";
}

/// A file that a child inherits, and that nobody has to remove.
class MemoryFile {
 public:
  explicit MemoryFile(const std::string& text) { file_.write_text(text); }
  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(file_.get()); }

 private:
  sinew::hal::DeviceFile file_{memfd_create("bench", 0), "a file in memory"};
};

double run_in_maze(const std::string& program, Count runs, std::vector<std::string> flags = {}) {
  const MemoryFile source(program);
  const MemoryFile world(maze());
  flags.insert(flags.begin(), {SINEW_PROGRAM, "run", source.path(), "--world", world.path()});
  return launch(std::move(flags), runs).milliseconds;
}

/// `look` is a function that gives the centimetres that are clear ahead.
double roam(const std::string& look, Count runs) {
  const std::string program =
      "var look = " + look + ", steps = " + std::to_string(100 * kSimulatedSeconds) + R"(;
    var left = brick.motor(M4), right = brick.motor(M3), turns = 0;
    for (var i = 0, backing = 0; i < steps; i++, backing--) {
      var near = look() < 15;
      if (near && backing <= 0) turns++;
      // Also now and then, as a corner of the body may have caught a wall unseen.
      if ((near || i % 300 === 299) && backing <= 0) backing = 100;
      left.setPower(backing > 0 ? -80 : 80);
      right.setPower(backing > 70 ? -80 : backing > 0 ? 0 : 80);
      script.wait(9 - (i % 2));  // with three bus calls, 10 ms on average
    }
    if (turns < 10) throw new Error('it has met too few walls');)";
  return run_in_maze(program, runs) / kSimulatedSeconds;
}

}  // namespace

double load_maze(Count runs) { return run_in_maze("", runs); }

double draw_maze(Count runs) {
  const std::string picture = P_tmpdir "/sinew-bench-" + std::to_string(getpid()) + ".png";
  const double milliseconds = run_in_maze("", runs, {"--picture", picture});
  check(unlink(picture.c_str()) == 0, "there is no picture");
  return milliseconds;
}

double roam_maze_by_range(Count runs) {
  return roam("() => brick.sensor(i % 2 ? A1 : D1).read()", runs);
}

double roam_maze_by_lidar(Count runs) { return roam("() => brick.lidar().read()[0] || 400", runs); }

}  // namespace bench
