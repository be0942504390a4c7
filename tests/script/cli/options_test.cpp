// The options of `sinew run`, and its warnings.
#include <unistd.h>

#include <csignal>

#include "command.hpp"

namespace sinew::test {
namespace {

constexpr const char* kAnswerAndSpin = R"(
  brick.display().addLabel('the answer', 1, 1);
  brick.display().redraw();
  brick.motor(M3).setPower(50);
  print('ready'.padEnd(1e5));)";

void expect_results(const Folder& folder) {
  EXPECT_TRUE(holds(folder.read("p.svg"), "</svg>"));
  const std::string report = folder.read("r.json");
  // In the history and on the display, which a reset would have cleared.
  EXPECT_NE(report.find("the answer"), report.rfind("the answer")) << report;
  EXPECT_FALSE(holds(report, "TypeError")) << report;
}

PLAIN_TEST(Results, AreWrittenHoweverTheProgramEnds) {
  for (const auto& [ending, status] : {std::pair{"", 0},
                                       {"script.quit()", 0},
                                       {"null.x", 1},
                                       {"Threading.receiveMessage()", 1},
                                       {"for (;;) script.wait(10000)", 3}}) {
    const Folder folder;
    const ChildResult result = run_in(folder, std::string(kAnswerAndSpin) + ending,
                                      {"--picture", "p.svg", "--report", "r.json"});
    EXPECT_EQ(result.status, status) << result.err;
    expect_results(folder);
  }
}

PLAIN_TEST(Results, AreWrittenAfterCtrlC) {
  const Folder folder;
  Child child(command_for({"--picture", folder / "p.svg", "--report", folder / "r.json",
                           "--time-limit", "inf"}),
              {.input = std::string(kAnswerAndSpin) + "for (;;) brick.sensor(A1).read();"});
  child.await_output("ready");
  child.send_signal(SIGINT);
  EXPECT_EQ(child.finish().status, 130);
  expect_results(folder);
}

PLAIN_TEST(Results, AFileThatCannotBeWrittenIsRefusedBeforeTheRun) {
  const Folder folder;
  folder.write("lib.JS", "");
  folder.write("model-config.xml", "");
  ASSERT_EQ(symlink(".", (folder / "here").c_str()), 0);
  for (const auto& [flags, cause] : std::vector<std::pair<Words, std::string>>{
           {{"--picture", "p.gif"}, "must end in .svg or .png"},
           {{"--picture", "absent/p.png"}, "No such file or directory"},
           {{"--trace", "absent/t.json"}, "No such file or directory"},
           {{"--trace", "p.js"}, "the run reads this file"},
           {{"--report", "."}, "Is a directory"},
           {{"--report", "./p.js"}, "the run reads this file"},
           {{"--report", "p.js/r.json"}, "Not a directory"},
           {{"--replay", "lib.JS"}, "would overwrite a program"},
           {{"--report", "model-config.xml"}, "or a configuration"},
           {{"--report", "a.svg", "--picture", "a.svg"}, "a file each"},
           {{"--report", "r.json", "--replay", "./r.json"}, "a file each"},
           {{"--report", "r.json", "--trace", "here/r.json"}, "a file each"}}) {
    const ChildResult result = run_in(folder, "print(1)", flags);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.out, "");
    EXPECT_TRUE(holds(result.err, cause)) << result;
    EXPECT_EQ(folder.read("p.js"), "print(1)");
  }
}

PLAIN_TEST(Results, AFullDiskIsStatus2AndSparesTheOtherFile) {
  const Folder folder;
  const ChildResult result = run_in(folder, "", {"--report", "/dev/full", "--picture", "p.svg"});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.err, "/dev/full: cannot write it: No space left on device\n");
  EXPECT_TRUE(holds(folder.read("p.svg"), "</svg>"));
}

PLAIN_TEST(Results, ATraceHasTheThreadsAndWhatTheyDid) {
  const Folder folder;
  const std::string text = R"(
    function look() { script.wait(5); brick.sensor(A2).read() }
    Threading.startThread('lookout', look);)";
  EXPECT_EQ(run_in(folder, text, {"--trace", "t.json"}).status, 0);
  const std::string trace = folder.read("t.json");
  for (const char* const part : {"\"lookout", "\"waiting ", "\"read A2\""})
    EXPECT_TRUE(holds(trace, part)) << part;
  EXPECT_TRUE(trace.ends_with("]\n"));

  const ChildResult full = run_in(folder, text, {"--trace", "/dev/full"});
  EXPECT_EQ(full.status, 2);
  EXPECT_TRUE(holds(full.err, "/dev/full")) << full;
}

PLAIN_TEST(Input, ComesAtItsTimeFromTheVeryStart) {
  const Folder folder;
  folder.write("in.txt", "0 key Up\n2.5 mail 7 go left\n4 key Power\n");
  for (const char* const seed : {"0", "1", "2"}) {
    const ChildResult result = run_in(folder, R"(
      var began = Date.now();
      print(brick.keys().wasPressed(KeysEnum.Up), mailbox.myHullNumber());
      print(mailbox.receive(), ' ', Date.now() - began);
      script.run();)",
                                      {"--input", "in.txt", "--hull", "12", "--seed", seed});
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.out, "true12\ngo left 2500\n");
    EXPECT_EQ(result.err, "sinew: p.js was stopped by the Power key\n");
  }
}

PLAIN_TEST(Input, ARunThatEndsWithoutItSaysSo) {
  for (const auto& [text, input] :
       {std::pair{"while (!brick.keys().wasPressed(28)) script.wait(100)", "(keys)"},
        {"while (!brick.keys().isPressed(28));", "(keys)"},
        {"gamepad.pad.connect(print); script.run()", "(gamepad)"},
        {"mailbox.receive()", "(mail)"}}) {
    const ChildResult result = run_text(text, {"--time-limit", "10"});
    EXPECT_EQ(result.status, 3);
    EXPECT_TRUE(holds(result.err, std::string("awaiting input ") + input + "; --input")) << result;
  }
  EXPECT_EQ(run_text("mailbox.receive()", {"--time-limit", "inf"}).status, 3);
  EXPECT_FALSE(holds(run_text("script.run()").err, "awaiting"));
}

PLAIN_TEST(Encoding, AppliesToTheProgramItsInputAndItsData) {
  const Folder folder;
  folder.write("in.txt", "0 mail 1 \xE4\xE0\r\n");
  folder.write("data.txt", "\xE4\xE0\r\n2");
  const std::string text =
      "print(['\xE4\xE0', mailbox.receive(), script.readAll('a'), script.readAll('b').length])";
  EXPECT_EQ(run_in(folder, text,
                   {"--encoding", "windows-1251", "--input", "in.txt", "--data", "data.txt"})
                .out,
            "[да, да, [да\n, 2], 2]\n");
  for (const auto& [result, file] :
       {std::pair{run_in(folder, text), "p.js:1: "},
        {run_in(folder, "", {"--input", "in.txt"}), "in.txt:1: "},
        {run_in(folder, "", {"--data", "data.txt"}), "data.txt:1: "}}) {
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(result.err.starts_with(file) && holds(result.err, "--encoding")) << result;
  }
}

PLAIN_TEST(Encoding, AppliesToAWorldThatDeclaresNone) {
  const Folder folder;
  folder.write("w.xml",
               "<root><world><regions><region type='rectangle' x='-99' y='-99' width='999' "
               "height='999' id='\xE4\xE0'/></regions></world></root>");
  EXPECT_EQ(run_in(folder, "", {"--world", "w.xml"}).status, 2);
  EXPECT_EQ(run_in(folder, "script.wait(99)",
                   {"--world", "w.xml", "--encoding", "cp1251", "--report", "r.json"})
                .status,
            0);
  EXPECT_TRUE(holds(folder.read("r.json"), "да")) << folder.read("r.json");
}

PLAIN_TEST(Encoding, AppliesToThePromptWhichOutlastsBadBytes) {
  const std::string input = "print('\xE4\xE0')\nprint(2)\n";
  EXPECT_EQ(run_child({SINEW_PROGRAM, "repl", "--encoding", "cp1251"}, {.input = input}).out,
            "да\n2\n");
  const ChildResult refused = run_child({SINEW_PROGRAM, "repl"}, {.input = input});
  EXPECT_EQ(refused.out, "2\n");
  EXPECT_TRUE(holds(refused.err, "--encoding")) << refused;
}

PLAIN_TEST(Units, CanBeTheBoards) {
  const std::string turn =
      "brick.motor(M3).setPower(50); script.wait(500); "
      "print(Math.sign(brick.gyroscope().read()[2]))";
  EXPECT_EQ(std::stoi(run_text(turn, {"--units", "board"}).out) * std::stoi(run_text(turn).out),
            -1);
}

PLAIN_TEST(Photos, ComeFromAFolderThatHasSome) {
  const Folder folder;
  const std::string look = "print(getPhoto().length)";
  EXPECT_EQ(run_in(folder, look, {"--photos", "."}).status, 2);
  ASSERT_EQ(run_in(folder, "", {"--picture", "a.png"}).status, 0);
  EXPECT_EQ(run_in(folder, look, {"--photos", "."}).out, "19200\n");
}

PLAIN_TEST(Clock, OfTheSimulatorStartsAtZero) {
  EXPECT_EQ(run_text("print([script.time(), Date.now()])").out, "[0, 0]\n");
  EXPECT_EQ(run_text("print(script.time() < 1e9)", {"--realtime"}).out, "true\n");
}

PLAIN_TEST(Wheels, CanBeOtherMotorsAndARunSaysWhenTheyAre) {
  const std::string turn = R"(
    brick.motor(M1).setPower(50);
    script.wait(500);
    print(Math.sign(brick.gyroscope().read()[6])))";
  const ChildResult idle = run_text(turn);
  EXPECT_EQ(idle.out, "0\n");
  EXPECT_TRUE(idle.err.starts_with("sinew: warning:") && holds(idle.err, "M1")) << idle;
  EXPECT_EQ(run_text(turn, {"--wheels", "M1,M2"}).out, "1\n");
  EXPECT_EQ(run_text(turn, {"--wheels", "M2, M1"}).out, "-1\n");

  const ChildResult wrong = run_text(turn, {"--wheels", "M1,M7"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_TRUE(holds(wrong.err, "\"M7\"; the motor ports are M1, M2, M3, M4")) << wrong;
}

PLAIN_TEST(Config, ChoosesTheSimulatorsSensorsUnlessTheWorldHas) {
  const Folder folder;
  folder.write("model-config.xml",
               "<config><A1><lightSensor/></A1><A2> <!-- c --> <sonarSensor/></A2></config>");
  const std::string read =
      "print([brick.sensor(A1).read(), brick.sensorPorts(0), brick.sensorPorts(1)])";
  EXPECT_EQ(run_in(folder, read, {"--config", "."}).out, "[0, [A1], [A2]]\n");
  EXPECT_EQ(
      run_in(folder, read, {"--config", ".", "--world", SINEW_ROBOT_EXAMPLES "/wall.xml"}).out,
      "[80, [A1], [A2]]\n");

  folder.write("model-config.xml", "<config>\n<A1></config>");
  const ChildResult broken = run_in(folder, read, {"--config", "."});
  EXPECT_EQ(broken.status, 2);
  EXPECT_TRUE(broken.err.starts_with("./model-config.xml:2: bad XML")) << broken;
}

PLAIN_TEST(Config, TheSimulatorRefusesAModelThatTheBoardWould) {
  const Folder folder;
  folder.write("model-config.xml", "<config><A1><lightSensor/>\n<touchSensor/></A1></config>");
  const ChildResult result = run_in(folder, "", {"--config", "."});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.err, "./model-config.xml:2: <touchSensor> is a second device on one port\n");
}

PLAIN_TEST(Sandbox, HoldsAStrangersProgramUntilItIsOpened) {
  const Folder folder;
  const Folder other;
  const std::string text =
      "script.system('echo shell > shell.txt', true);"
      "script.writeToFile('own.txt', 'own');"
      "script.writeToFile('" +
      other / "far.txt" + "', 'far');";
  const ChildResult held = run_in(folder, text + "mailbox.send(1, 'hello')");
  EXPECT_EQ(held.status, 0);
  EXPECT_TRUE(holds(held.err, "see --allow-shell") && holds(held.err, "see --allow-network"))
      << held;
  EXPECT_EQ(folder.read("shell.txt") + other.read("far.txt"), "");
  EXPECT_EQ(folder.read("sinew-output/own.txt"), "own");

  EXPECT_EQ(
      run_in(folder, text, {"--allow-shell", "--allow-files", other / "", "--output", "out"}).err,
      "");
  EXPECT_EQ(folder.read("shell.txt") + other.read("far.txt") + folder.read("out/own.txt"),
            "shell\nfarown");
}

PLAIN_TEST(Sandbox, AProgramsTextCannotCommandTheTerminalThroughAMessage) {
  const ChildResult result =
      run_text(R"(script.system('\x1b[2J'); throw new Error('\x1b]0;x\x07'))");
  EXPECT_TRUE(holds(result.err, "?[2J") && holds(result.err, "?]0;x?")) << result;
}

PLAIN_TEST(Limits, EachFlagSetsOne) {
  const Folder folder;
  for (const auto& [flag, value, text] : std::vector<std::array<std::string, 3>>{
           {"--max-memory", "4", "new ArrayBuffer(5e6)"},
           {"--max-source", "1", std::string(1'100'000, ' ')},
           {"--max-output", "1", "script.writeToFile('a', 'x'.repeat(11e5))"},
           {"--max-output", "1", "print('x'.repeat(11e5))"},
           {"--max-threads", "1", "function f() {} Threading.startThread('t', f)"},
           {"--max-messages", "1", "Threading.sendMessage('t', 1); Threading.sendMessage('t', 2)"},
           {"--max-message-depth", "2", "Threading.sendMessage('t', [[[[1]]]])"}}) {
    EXPECT_EQ(run_in(folder, text).status, 0) << flag;
    const ChildResult limited = run_in(folder, text, {flag, value});
    EXPECT_EQ(limited.status, flag == "--max-source" ? 2 : 1) << flag << limited;
  }
}

}  // namespace
}  // namespace sinew::test
