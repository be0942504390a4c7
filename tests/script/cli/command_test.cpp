// How `sinew run` ends.
#include <csignal>
#include <set>
#include <thread>

#include "command.hpp"

namespace sinew::test {
namespace {

PLAIN_TEST(Command, TheDemoStopsBeforeTheWall) {
  for (const char* const seed : {"0", "1", "2"}) {
    const ChildResult result = run_child(
        {SINEW_PROGRAM, "run", "stop_before_wall.js", "--world", "wall.xml", "--seed", seed},
        {.directory = SINEW_ROBOT_EXAMPLES});
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.out,
              "driver: power 100\nwatcher: wall at 40 cm\ndriver: power 30\n"
              "watcher: wall at 15 cm\nmain: stopped 15 cm before the wall, after 5.3 s\n");
    EXPECT_EQ(result.err, "");
  }
}

PLAIN_TEST(Command, SaysWhenTheRobotHitAWall) {
  const ChildResult result =
      run_text("brick.motor(M3).setPower(100); brick.motor(M4).setPower(100); script.wait(9000)",
               {"--world", SINEW_ROBOT_EXAMPLES "/wall.xml"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "sinew: the robot ran into a wall\n");
}

PLAIN_TEST(Command, AnErrorOrADeadlockIsStatus1) {
  const ChildResult thrown = run_text("print('so far');\nnull.x");
  EXPECT_EQ(thrown.status, 1);
  EXPECT_EQ(thrown.out, "so far\n");
  EXPECT_TRUE(thrown.err.starts_with("/dev/stdin:2: in thread \"main\": TypeError")) << thrown;

  const ChildResult syntax = run_text("print(1);\n}");
  EXPECT_EQ(syntax.status, 1);
  EXPECT_EQ(syntax.out, "");
  EXPECT_TRUE(syntax.err.starts_with("/dev/stdin:2: in thread \"main\": SyntaxError")) << syntax;

  const ChildResult deadlock = run_text("Threading.receiveMessage()");
  EXPECT_EQ(deadlock.status, 1);
  EXPECT_TRUE(deadlock.err.starts_with("/dev/stdin: deadlock")) << deadlock;
}

PLAIN_TEST(Command, UnreadableInputIsStatus2) {
  const ChildResult missing = run_child({SINEW_PROGRAM, "run", "absent.js"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_EQ(missing.err, "absent.js: cannot read it: No such file or directory\n");

  const ChildResult world =
      run_text("print(1)", {"--world", SINEW_ROBOT_EXAMPLES "/stop_before_wall.js"});
  EXPECT_EQ(world.status, 2);
  EXPECT_EQ(world.out, "");
  EXPECT_TRUE(holds(world.err, "bad XML")) << world;
}

PLAIN_TEST(Command, NamesWhatTheWorldHoldsInVain) {
  const ChildResult result =
      run_child({SINEW_PROGRAM, "run", "/dev/null", "--world", "/dev/stdin"},
                {.input = "<root><world/><settings realisticPhysics='true'/></root>"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "/dev/stdin: warning: not simulated: the setting realisticPhysics\n");
}

PLAIN_TEST(Command, BadUsageIsStatus2AndNamesTheCause) {
  for (const Words& flags : std::vector<Words>{{"--fast"},
                                               {"--seed", "-1"},
                                               {"--seed", "1.5"},
                                               {"--time-limit", "0"},
                                               {"--time-limit", "nan"},
                                               {"--time-limit", "5s"},
                                               {"--robot", "lego"},
                                               {"--cpu-limit", "0"},
                                               {"--encoding", "klingon"},
                                               {"--encoding", "utf-8//IGNORE"},
                                               {"--units", "inches"},
                                               {"--data", "a", "--robot", "trik"},
                                               {"--hull", "-2"},
                                               {"--wheels", "M3"},
                                               {"--wheels", "M3,"},
                                               {"--max-memory", "0"},
                                               {"--max-memory", "99999999999999"},
                                               {"--allow-files", "/absent"},
                                               {"--output", ""},
                                               {"--picture", "a.png", "--robot", "trik"},
                                               {"--output", "a", "--robot", "trik"}}) {
    const ChildResult result = run_text("print(1)", flags);
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_EQ(result.out, "");
    EXPECT_TRUE(holds(result.err, flags[0])) << result;
  }
  EXPECT_EQ(run_child({SINEW_PROGRAM}).status, 2);
  EXPECT_EQ(run_child({SINEW_PROGRAM, "run"}).status, 2);

  const ChildResult help = run_child({SINEW_PROGRAM, "run", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_TRUE(holds(help.out, "--time-limit SECONDS")) << help;
}

PLAIN_TEST(Command, TheTimeLimitIsStatus3) {
  const ChildResult waiting = run_text("for (var i = 0;; i++) { print(i); script.wait(3600000) }",
                                       {"--time-limit", "9000"});
  EXPECT_EQ(waiting.status, 3);
  EXPECT_EQ(waiting.out, "0\n1\n2\n");
  EXPECT_EQ(run_text("for (;;);", {"--time-limit", "0.01"}).status, 3);
  EXPECT_EQ(run_text("for (;;);", {"--time-limit", "0.01", "--realtime"}).status, 3);
  EXPECT_EQ(run_text("script.wait(999)", {"--time-limit", "1"}).status, 0);
}

PLAIN_TEST(Command, VirtualTimeEndsAfterAnHourUnlessToldOtherwise) {
  const ChildResult endless = run_text("for (var i = 0;; i++) { print(i); script.wait(1500000) }");
  EXPECT_EQ(endless.status, 3);
  EXPECT_EQ(endless.out, "0\n1\n2\n");
  EXPECT_EQ(endless.err,
            "sinew: /dev/stdin was stopped at the time limit of one hour; "
            "--time-limit sets another\n");
  EXPECT_EQ(run_text("script.wait(2e9)", {"--time-limit", "inf"}).status, 0);
}

PLAIN_TEST(Command, TheLimitOfProcessorTimeIsStatus3) {
  const ChildResult result = run_text("for (;;);", {"--time-limit", "inf", "--cpu-limit", "0.01"});
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.err, "sinew: /dev/stdin was stopped at the limit of processor time\n");
}

/// Says that it is ready, past any buffering, and makes one call that would take hours.
constexpr const char* kStuck =
    "print('ready'.padEnd(1e5), 'last'); Array.prototype.indexOf.call({length: 2 ** 40}, 1)";

/// Reads enough of a padded "ready" for the rest to fit in the pipe. After a signal, the command
/// waits only a second for a reader.
void await_most_output(Child& child) { child.await_output("ready" + std::string(60'000, ' ')); }

PLAIN_TEST(Command, TheTimeLimitEndsALongBuiltInCall) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer delays the signal that preempts it";
  // On a slow machine the limit may come before the call.
  ChildResult result;
  for (int limit = 200; !result.out.ends_with("last\n"); limit *= 2) {
    result = run_text(kStuck, {"--time-limit", std::to_string(limit) + "e-3", "--realtime"});
    ASSERT_EQ(result.status, 3) << result;
  }
}

PLAIN_TEST(Command, OneSignalEndsALongBuiltInCall) {
  if (kTsan) GTEST_SKIP() << "ThreadSanitizer delays the signal that preempts it";
  Child child(command_for({}), {.input = kStuck});
  await_most_output(child);
  child.send_signal(SIGTERM);
  const ChildResult result = child.finish();
  EXPECT_EQ(result.status, 130);
  EXPECT_EQ(result.err, "sinew: interrupted\n");
}

PLAIN_TEST(Command, ARunawayLoopOfMessagesIsAnError) {
  const ChildResult result = run_text("\nfor (;;) Threading.sendMessage('typo', 1)");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.err.starts_with("/dev/stdin:2: in thread \"main\": Error: too many unread"))
      << result;
}

PLAIN_TEST(Command, ASeedAlwaysGivesTheSameOrderOfThreads) {
  const std::string race =
      "function say(n) { print(n) } for (var n = 0; n < 5; n++) Threading.startThread(n, say, n)";
  std::set<std::string> orders;
  for (const char* const seed : {"0", "1", "2"}) {
    const std::string order = run_text(race, {"--seed", seed}).out;
    EXPECT_EQ(run_text(race, {"--seed", seed}).out, order);
    orders.insert(order);
  }
  EXPECT_GT(orders.size(), 1U);
  EXPECT_EQ(run_text(race).out, run_text(race, {"--seed", "0"}).out);
}

PLAIN_TEST(Command, CtrlCIsStatus130) {
  // In virtual time output is buffered, so the program prints enough to be seen.
  for (const Words& flags : {Words{}, Words{"--realtime"}}) {
    Child child(command_for(flags),
                {.input = "print('ready'.padEnd(1e5)); for (;;) new Promise(() => { for (;;); })"});
    await_most_output(child);
    child.send_signal(SIGINT);
    const ChildResult result = child.finish();
    EXPECT_EQ(result.status, 130);
    EXPECT_EQ(result.err, "sinew: interrupted\n");
  }
}

PLAIN_TEST(Command, AfterCtrlCASlowReaderStillGetsWhatWasPrinted) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  constexpr int kLines = 100;
  Child child(command_for({"--realtime"}), {.input = R"(
    print(Array.from({length: 100}, (_, line) => `line ${line}.`.padEnd(4095)).join('\n'));
    script.run();)"});
  child.await_output("line 0.");
  Clock::time_point last_read = Clock::now();
  child.send_signal(SIGINT);
  for (int line = 1; line < kLines; ++line) {
    std::this_thread::sleep_for(20ms);  // two seconds in all
    if (Clock::now() - last_read > 500ms) GTEST_SKIP() << "the machine stalled this reader";
    last_read = Clock::now();
    child.await_output("line " + std::to_string(line) + '.');
  }
  const ChildResult result = child.finish();
  EXPECT_EQ(result.out.size(), kLines * 4096U);
  EXPECT_EQ(result.err, "sinew: interrupted\n");
  EXPECT_EQ(result.status, 130);
}

}  // namespace
}  // namespace sinew::test
