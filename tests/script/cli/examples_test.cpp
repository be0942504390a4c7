// The JavaScript programs of examples/robot.
#include "command.hpp"

namespace sinew::test {
namespace {

struct Example {
  explicit Example(Words words, const std::string& verdict = "") {
    words.insert(words.begin(), {SINEW_PROGRAM, "run", "--report", folder / "report.json"});
    result = run_child(words, {.environment = {kNoSleepAtExit}, .directory = SINEW_ROBOT_EXAMPLES});
    report = folder.read("report.json");
    std::erase_if(report, [](char c) { return c == ' ' || c == '\n'; });
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, verdict);  // and so it has met no wall
  }

  Folder folder;
  ChildResult result;
  std::string report;
};

PLAIN_TEST(Example, ThePidFollowerDrivesALap) {
  const Example run({"pid_line.js", "--world", "worlds/line.xml"});
  EXPECT_EQ(run.result.out, "Lap: 33.2 s\n");
  EXPECT_TRUE(holds(run.report, R"("id":"halfway")")) << run.report;
}

PLAIN_TEST(Example, ThreeThreadsSolveTheMaze) {
  const Example run({"maze.js", "--world", "worlds/maze.xml"},
                    "sinew: passed at 142.82 s, with 10 points: The task was accomplished "
                    "(worlds/maze.xml:50)\n");
  EXPECT_EQ(run.result.out, "out after 52 moves\n");
  EXPECT_TRUE(holds(run.report, R"("id":"finish")")) << run.report;
}

PLAIN_TEST(Example, EventsSteerTheRobotAndKeepItOffTheWalls) {
  const Example run({"remote.js", "--world", "worlds/box.xml", "--input", "remote.txt"});
  EXPECT_EQ(run.result.out, "wall ahead\nclear\nwall ahead\n");
  EXPECT_TRUE(holds(run.report, R"("led":"red")")) << run.report;
}

}  // namespace
}  // namespace sinew::test
