// `sinew run` on fields with rules and on projects, and `sinew grade`.
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "hal/sim/project_files.hpp"
#include "support/eventually.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

/// Passes, with 7 points, a program that shows "yes" within a second, and fails any other label.
constexpr const char* kQuiz = R"(<root><world/><constraints>
  <timelimit value="1000"/>
  <init><setState object="robot1.random" property="fixedValue" _1="42"/></init>
  <event id="a label" settedUpInitially="true">
    <condition><greater _1="${robot1.display.labels.size}" _2="0"/></condition>
    <triggers><message text="${robot1.display.labels.0.text}"/>
      <setter name="total_score" _1="7"/><setter name="own" _1="2.5"/><success/></triggers></event>
  <constraint id="right" failMessage="wrong answer"><conditions glue="or">
    <equals _1="${robot1.display.labels.size}" _2="0"/>
    <equals _1="${robot1.display.labels.0.text}" _2="yes"/></conditions></constraint>
</constraints></root>)";

constexpr const char* kEndlessField =
    "<root><world/><constraints><timelimit value='2000000000'/></constraints></root>";

std::string answer(const std::string& value) {
  return "brick.display().addLabel(" + value + ", 0, 0);";
}

/// A folder with quiz.xml, and with the folders `class`, `fields` and `tmp`.
struct Classroom : Folder {
  Classroom() {
    for (const char* const name : {"class", "fields", "tmp"})
      std::filesystem::create_directory(*this / name);
    write("quiz.xml", kQuiz);
  }

  [[nodiscard]] ChildOptions options() const {
    return {.environment = {kNoSleepAtExit, "TMPDIR=" + *this / "tmp"}, .directory = *this / ""};
  }
  ChildResult sinew(Words words) const {
    words.insert(words.begin(), SINEW_PROGRAM);
    return run_child(words, options());
  }
  /// Grades the folder `class`, and gives the reasons by solution, on the first field.
  std::map<std::string, std::string> reasons(Words words = {"--field", "quiz.xml"}) const {
    words.insert(words.begin(), {"grade", "class", "--report", "marks.json"});
    const ChildResult result = sinew(words);
    EXPECT_LE(result.status, 1) << result;
    const nlohmann::json report = nlohmann::json::parse(read("marks.json"));
    std::map<std::string, std::string> found;
    for (const auto& solution : report["solutions"])
      found[solution["solution"]] = solution["runs"][0]["reason"];
    return found;
  }
};

PLAIN_TEST(RunWithRules, StopsAtTheVerdictAndGivesItsStatus) {
  const Classroom room;
  const auto run = [&](const std::string& text, Words flags = {}) {
    flags.insert(flags.end(), {"--world", "quiz.xml"});
    return run_in(room, text, flags);
  };
  const std::string shown = "brick.display().redraw(); script.wait(500); print('went on');";
  const ChildResult passed =
      run("script.wait(95);" + answer("'yes'") + shown, {"--report", "r.json"});
  EXPECT_EQ(passed.status, 0) << passed;
  EXPECT_EQ(passed.out, "");
  EXPECT_EQ(passed.err,
            "sinew: at 0.11 s: yes\nsinew: passed at 0.11 s, with 7 points: yes (quiz.xml:4)\n");
  EXPECT_EQ(nlohmann::json::parse(room.read("r.json"))["verdict"]["rule"], "a label");

  const ChildResult failed = run(answer("'no'") + shown);
  EXPECT_EQ(failed.status, 1) << failed;
  EXPECT_CONTAINS(failed.err,
                  "sinew: failed at 0.02 s, with 7 points: wrong answer (quiz.xml:8)\n");
  EXPECT_EQ(run("").err,
            "sinew: failed at 0.01 s: Program has finished, but the task is not accomplished.\n");
  EXPECT_EQ(run("while (true) {}").err,
            "sinew: failed at 1.00 s: Program worked for too long time (quiz.xml:2)\n");
  EXPECT_EQ(run("script.wait(900)", {"--time-limit", "0.5"}).status, 3);
  const ChildResult unjudged = run(answer("'no'") + shown, {"--no-rules"});
  EXPECT_EQ(unjudged.status, 0) << unjudged;
  EXPECT_EQ(unjudged.out, "went on\n");
}

PLAIN_TEST(RunWithRules, InitComesBeforeTheProgramAndTimedInputAfterItsStart) {
  const Classroom room;
  room.write("keys.txt", "0 key Enter");
  const ChildResult result =
      run_in(room,
             "print(script.random(1, 6), ' ', script.time()); script.wait(1); "
             "print(brick.keys().wasPressed(KeysEnum.Enter))",
             {"--world", "quiz.xml", "--input", "keys.txt"});
  EXPECT_EQ(result.out, "42 0\ntrue\n") << result;
}

PLAIN_TEST(RunWithRules, AProjectIsAProgramAWorldOrBoth) {
  const Classroom room;
  room.write(
      "p.qrs",
      zip_of({{"worldModel.xml", kQuiz},
              {"metaInfo.xml", meta_info({{"activeCode", "print('Да');" + answer("'yes'")}})}}));
  const ChildResult both = room.sinew({"run", "p.qrs", "--encoding", "windows-1251"});
  EXPECT_EQ(both.out, "Да\n");
  EXPECT_CONTAINS(both.err, "passed at 0.01 s, with 7 points: yes (p.qrs(worldModel):4)");
  EXPECT_CONTAINS(room.sinew({"run", "p.qrs", "--world", "quiz.xml"}).err, "(quiz.xml:4)");
  EXPECT_EQ(run_in(room, "", {"--world", "p.qrs"}).status, 1);
  room.write("diagram.qrs", stream_of({{"worldModel.xml", kQuiz}}));
  EXPECT_EQ(room.sinew({"run", "diagram.qrs"}).status, 2);
}

PLAIN_TEST(RunWithRules, AReplayShowsEachThreadsWaitsMessagesAndOutput) {
  const Folder folder;
  const ChildResult result = run_in(folder, R"(
    function echo() { print(Threading.receiveMessage()); script.wait(20); }
    function main() {
      Threading.startThread('echo', echo);
      script.wait(30);
      Threading.sendMessage('echo', 'hello');
      Threading.joinThread('echo');
      brick.keys().buttonCode(true);
    })",
                                    {"--replay", "r.html", "--time-limit", "1"});
  EXPECT_EQ(result.status, 3) << result;
  const std::string page = folder.read("r.html");
  const std::size_t begin = page.find(R"({"lanes")");
  const nlohmann::json run =
      nlohmann::json::parse(page.substr(begin, page.find('<', begin) - begin));
  // Starting a thread takes a fraction of a millisecond.
  const auto in_milliseconds = [](nlohmann::json rows) {
    for (auto& row : rows) row[0] = row[0].get<int>() / 10;
    return rows.dump();
  };
  EXPECT_EQ(run["lanes"][1][0], "echo");
  EXPECT_EQ(in_milliseconds(run["lanes"][0][1]),
            R"([[0,0,""],[0,1,"30 ms"],[30,3,"echo"],[50,4,"a key"]])");
  EXPECT_EQ(in_milliseconds(run["lanes"][1][1]), R"([[0,0,""],[0,2,""],[30,1,"20 ms"],[50,6,""]])");
  EXPECT_EQ(in_milliseconds(run["messages"]["rows"]), R"([[30,0,1,"\"hello\""]])");
  EXPECT_EQ(in_milliseconds(run["output"]["rows"]), R"([[30,1,"hello\n"]])");
  EXPECT_EQ(run["error"], "p.js was stopped at the time limit");
}

PLAIN_TEST(Grade, PrintsTheTableThatTheManualShows) {
  const Classroom room;
  const std::string examples = SINEW_ROBOT_EXAMPLES;
  const ChildResult result = room.sinew({"grade", examples + "/grading/submissions", "--field",
                                         examples + "/grading/fields", "--replays", "out"});
  EXPECT_EQ(result.status, 1) << result;
  EXPECT_EQ(result.err, "");
  EXPECT_CONTAINS(result.out, "by_timer.js   1 of 2       5\n");
  std::filesystem::copy(examples + "/../../docs/teaching/grading.md", room / "page");
  EXPECT_CONTAINS(room.read("page"), "```text\n" + result.out + "```");
  EXPECT_CONTAINS(room.read("out/no_brakes.js/far.xml.html"), "Came too close to the wall");
  EXPECT_EQ(room.sinew({"grade", examples + "/grading/submissions/by_sensor.js", "--field",
                        examples + "/grading/fields"})
                .status,
            0);
}

PLAIN_TEST(Grade, EachFieldHasItsOwnDataAndTheMarksDoNotDependOnTheJobs) {
  const Classroom room;
  for (const std::string name : {"a", "b", "c"}) room.write("fields/" + name + ".xml", kQuiz);
  room.write("fields/a.txt", "\xEF\xBB\xBFyes\r\n");
  room.write("fields/b.txt", "no\n");
  room.write("class/reads.js", answer("String(script.readAll('input.txt')[0]).trim()"));
  room.write("class/guesses.js", "script.wait(900 * Math.random());" + answer("'yes'"));
  const auto report = [&](const char* jobs) {
    room.reasons({"--field", "fields", "--jobs", jobs, "--score", "own", "--seed", "3"});
    return nlohmann::json::parse(room.read("marks.json"));
  };
  const nlohmann::json marks = report("1");
  EXPECT_EQ(marks, report("6"));
  const nlohmann::json& reads = marks["solutions"][1];
  EXPECT_EQ(reads["passed"], 1);
  EXPECT_EQ(reads["points"], 2.5);  // a failed run earns nothing
  EXPECT_EQ(reads["runs"][1]["messages"].dump(), R"(["no"])");
  EXPECT_EQ(reads["runs"][2]["warnings"][0], "there is no file to read: input.txt");
}

PLAIN_TEST(Grade, NoSolutionCanReachAnotherOrStopTheBatch) {
  const Classroom room;
  const std::string good = room.write("class/good.js", answer("'yes'"));
  room.write("class/copies.js",
             "for (var name of ['good.js', 'class/good.js', '../class/good.js', '" + good +
                 "', 'quiz.xml']) eval(script.readAll(name).join(''));");
  room.write("class/includes.js", "include('good.js');");
  std::filesystem::create_symlink(good, room / "class/link.js");
  room.write("class/a_writes.js", "script.removeFile('" + good +
                                      "'); script.writeToFile('note', 'yes');" +
                                      answer("script.readAll('note')[0]"));
  room.write("class/b_reads.js", answer("script.readAll('note').join()"));
  room.write("class/forges.js", R"(print('{"passed":true}'); script.system('touch ran', true);)");
  room.write("class/spins.js", "while (true) {}");
  room.write("class/hoards.js", "for (var all = []; ; ) all.push(new ArrayBuffer(1 << 20));");
  room.write("class/floods.js", "while (true) print('x'.repeat(1 << 16));");
  room.write("class/waits.js", "function main() { Threading.receiveMessage(); }");
  room.write("class/broken.js", "\n(");
  room.write("class/snake.py", "pass");
  room.write("class/torn.qrs", "PK");
  room.write("class/._good.js", "\xFF");
  std::filesystem::create_directory(room / "class/deeper");
  room.write("class/deeper/good.JS", answer("'yes'"));

  const std::string unsolved = "but the task is not accomplished";
  const std::map<std::string, std::string> expected{{"good.js", "yes"},
                                                    {"deeper/good.JS", "yes"},
                                                    {"a_writes.js", "yes"},
                                                    {"b_reads.js", "wrong answer"},
                                                    {"copies.js", unsolved},
                                                    {"includes.js", "good.js"},
                                                    {"link.js", "is a link"},
                                                    {"forges.js", unsolved},
                                                    {"spins.js", "too long time"},
                                                    {"hoards.js", "out of memory"},
                                                    {"floods.js", "printed too much"},
                                                    {"waits.js", "deadlock"},
                                                    {"broken.js", "line 2: "},
                                                    {"snake.py", "not Python"},
                                                    {"torn.qrs", "damaged"}};
  auto reasons = room.reasons({"--field", "quiz.xml", "--max-memory", "32", "--max-output", "1"});
  EXPECT_EQ(reasons.size(), expected.size());
  for (const auto& [name, part] : expected) EXPECT_CONTAINS(reasons[name], part) << name;
  EXPECT_FALSE(std::filesystem::exists(room / "ran"));
  EXPECT_TRUE(std::filesystem::is_empty(room / "tmp"));
}

PLAIN_TEST(Grade, NoReplayOutlivesItsVerdict) {
  const Classroom room;
  const Words flags{"--field", "quiz.xml", "--replays", "out"};
  room.write("class/a.js", answer("'yes'"));
  room.reasons(flags);
  EXPECT_CONTAINS(room.read("out/a.js/quiz.xml.html"), "a label");
  room.write("class/a.js", "'\xCF\xF0'");
  EXPECT_CONTAINS(room.reasons(flags)["a.js"], "this is not UTF-8 text");
  EXPECT_TRUE(std::filesystem::is_empty(room / "out"));
}

PLAIN_TEST(Grade, NamesEveryPupilEvenIfOnlyOneHasASolution) {
  const Classroom room;
  for (const std::string name : {"a", "b", "c"})
    std::filesystem::create_directory(room / "class/" + name);
  room.write("class/a/task.js", answer("'yes'"));
  room.write("class/b/task.docx", "");
  for (const std::string folder : {"class", "class/", "./class/a/.."}) {
    const ChildResult result = room.sinew({"grade", folder, "--field", "quiz.xml"});
    EXPECT_CONTAINS(result.out, "\na/task.js  quiz.xml  passed");
    EXPECT_CONTAINS(result.err, "/b/task.docx: warning: not graded");
    EXPECT_CONTAINS(result.err, "/c: warning: not graded, as it is an empty folder");
  }
}

PLAIN_TEST(Grade, ATableThatCannotBeWrittenIsNoFailedRun) {
  const Classroom room;
  room.write("class/a.js", answer("'yes'"));
  const ChildResult result =
      run_child({"/bin/sh", "-c", R"("$0" grade class --field quiz.xml >/dev/full)", SINEW_PROGRAM},
                room.options());
  EXPECT_EQ(result.status, 2) << result;
  EXPECT_EQ(result.err, "sinew: the table could not be written\n");
}

PLAIN_TEST(Grade, ARunThatOnlyComputesEndsAtTheLimitOfProcessorTime) {
  const Classroom room;
  room.write("long.xml", kEndlessField);
  room.write("class/spins.js", "while (true) {}");
  EXPECT_EQ(room.reasons({"--field", "long.xml", "--cpu-limit", "0.1"})["spins.js"],
            "was stopped at the limit of processor time");
}

PLAIN_TEST(Grade, CtrlCEndsTheRunsAndLeavesNothingBehind) {
  const Classroom room;
  room.write("long.xml", kEndlessField);
  room.write("class/spins.js", "while (true) script.writeToFile('note', '');");
  Child grader({SINEW_PROGRAM, "grade", "class", "--field", "long.xml", "--report", "m.csv"},
               room.options());
  eventually([&] { return !std::filesystem::is_empty(room / "tmp"); });
  grader.send_signal(SIGINT);
  const ChildResult result = grader.finish();
  EXPECT_EQ(result.status, 130) << result;
  EXPECT_EQ(result.out + room.read("m.csv"), "");
  EXPECT_TRUE(std::filesystem::is_empty(room / "tmp"));
}

PLAIN_TEST(Grade, APupilsTextStaysTextInTheTableAndInCsv) {
  const Classroom room;
  room.write(
      "says.xml",
      R"(<root><world/><constraints><timelimit value="99"/><ts:timer-success-event timeout="20">
    <with param="trigger"><message text="${robot1.shell.lastPhrase}"/></with></ts:timer-success-event></constraints></root>)");
  room.write("class/-Ё\x1B[2J\n.js", R"(brick.say('=1+1,"a";@b\n\u009b\u202e'); script.wait(50))");
  const ChildResult result =
      room.sinew({"grade", "class", "--field", "says.xml", "--report", "m.CSV"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_CONTAINS(result.out,
                  "Solution    Field     Verdict  Points  Seconds  Reason\n"
                  "-Ё [2J .js  says.xml  passed        0     0.02  =1+1,\"a\";@b\n\n");
  EXPECT_EQ(room.read("m.CSV"),
            "\xEF\xBB\xBFsolution,field,verdict,points,seconds,reason,total_passed,total_points\r\n"
            R"("'-Ё [2J .js","says.xml",passed,0,0.02,"'=1+1,""a"";'@b   ",1,0)"
            "\r\n");
}

PLAIN_TEST(Grade, WhatWouldSpoilTheBatchIsRefusedBeforeAnyRun) {
  const Classroom room;
  room.write("class/a.js", "");
  room.write("plain.xml", "<root><world/></root>");
  room.write("typo.xml", "<root><world/><constraints>\n<timelimt value='1'/></constraints></root>");
  const std::map<Words, std::string> expected{
      {{"class", "--field", "quiz.xml", "plain.xml"}, "plain.xml: this world has no <constraints>"},
      {{"class", "--field", "typo.xml"}, "typo.xml:2: <timelimt> is no rule"},
      {{"class", "--field", "fields"}, "fields: this folder has no .xml or .qrs file"},
      {{"absent", "--field", "quiz.xml"}, "absent: cannot read it"},
      {{"class", "--field", "quiz.xml", "--report", "m.xls"}, "must end in .json or .csv"},
      {{"class", "--field", "quiz.xml", "--report", "no/m.csv"}, "no/m.csv: cannot write it"},
      {{"class", "--field", "quiz.xml", "--score", "sum"}, "has no variable \"sum\""},
      {{"class"}, "--field is required"}};
  for (const auto& [arguments, message] : expected) {
    Words words = arguments;
    words.insert(words.begin(), "grade");
    const ChildResult result = room.sinew(words);
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_EQ(result.out, "");
    EXPECT_CONTAINS(result.err, message);
  }
}

/// Drives along a grid by the gyroscope. Lengths are in Studio's pixels.
constexpr const char* kDriver = R"(
  function power(left, right) { brick.motor(LEFT).setPower(left); brick.motor(RIGHT).setPower(right); }
  function off(heading) { var d = heading - brick.gyroscope().read()[6] / 1000; return d - 360 * Math.round(d / 360); }
  function go(heading, pixels) {
    for (var d; Math.abs(d = off(heading)) > 1; script.wait(10)) power(10 * d, -10 * d);
    brick.encoder(LEFT).reset();
    for (; brick.encoder(LEFT).read() < pixels * 360 / (16 * Math.PI); script.wait(10)) power(100 + 4 * off(heading), 100 - 4 * off(heading));
  })";

PLAIN_TEST(Grade, StudiosSampleFieldsPassRightSolutionsAndFailWrongOnesForTheRightReason) {
  const std::string samples = SINEW_TRIK_SAMPLES "/";
  if (access(samples.c_str(), R_OK) != 0) GTEST_SKIP() << "no samples in " << samples;
  const auto reasons = [&](const std::string& field, const std::string& wheels,
                           const Members& programs) {
    const Classroom room;
    for (const auto& [name, text] : programs)
      room.write("class/" + name + ".js", (wheels + kDriver).append(text));
    Words all;
    for (const auto& [name, reason] : room.reasons({"--field", samples + field}))
      all.push_back(reason);
    return all;
  };
  const std::string done = "The task was accomplished";
  const std::string up = "{ go(0, 165); go(-90, 170); }";
  const std::string down = "{ go(0, 315); go(90, 170); }";
  const Members choosers{{"1", "if (script.random(1, 2) == 1)" + up + "else" + down},
                         {"2", "if (script.random(1, 2) != 1)" + up + "else" + down},
                         {"3", up},
                         {"4", "script.wait(2000)"}};
  EXPECT_EQ(
      reasons("field-fixed-random-finish.xml", "var LEFT = M3, RIGHT = M4;", choosers),
      (Words{done, "При случайном значении 1 робот должен оказаться в зоне Финиш-1, а не Финиш-2",
             "Надо использовать генератор случайных чисел",
             "Робот так и не поехал в первую секунду"}));
  for (const char* const project : {"project-old-format.qrs", "project-zip-with-constraints.qrs"}) {
    const Words found = reasons(project, "var LEFT = M3, RIGHT = M4;", choosers);
    EXPECT_EQ(found.at(0), done) << project;
    EXPECT_CONTAINS(found.at(1), "робот должен оказаться в зоне") << project;
  }
  const Members mazers{
      {"1",
       "go(0, 465); go(90, 150); go(180, 300); go(90, 150); go(0, 450); go(-90, 300); go(0, 350);"},
      {"2", "go(-90, 200)"},
      {"3", "power(50, 50); script.wait(400000)"}};
  for (const char* const field : {"field-labyrinth-no-sensors.xml", "world-labyrinth-legacy.xml"}) {
    EXPECT_EQ(
        reasons(field, "var LEFT = M4, RIGHT = M3;", mazers),
        (Words{done, "Робот попытался объехать лабиринт!", "Program worked for too long time"}))
        << field;
  }
  EXPECT_CONTAINS(Classroom().sinew({"run", samples + "project-python-text.qrs"}).err,
                  "is in Python");
}

}  // namespace
}  // namespace sinew::test
