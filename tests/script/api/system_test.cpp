// Files, the shell and include(), inside and outside the sandbox.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <sinew/sinew.hpp>
#include <sstream>

#include "../js_rig.hpp"
#include "script/engine_wording.hpp"
#include "support/folder.hpp"
#include "support/probes.hpp"

namespace sinew::test {
namespace {

namespace fs = std::filesystem;

/// A temporary folder, with the program in `scripts` and its output folder beside that.
class Site {
 public:
  Site() {
    fs::create_directory(path("scripts"));
    sandbox.output_folder = path("out");
  }

  [[nodiscard]] std::string path(const std::string& name) const { return root_ / name; }
  void put(const std::string& name, std::string_view bytes) const { root_.write(name, bytes); }
  [[nodiscard]] std::string get(const std::string& name) const {
    return fs::exists(path(name)) ? root_.read(name) : "(none)";
  }

  /// What run() gives, less the notices.
  [[nodiscard]] std::string output_of(const std::string& text) const {
    std::istringstream said(run(text));
    std::string output;
    for (std::string line; std::getline(said, line);)
      output += line.starts_with('!') ? "" : line + '\n';
    return output;
  }

  /// The program has the folder's path in `root`. Notices appear as lines that begin with "!".
  [[nodiscard]] std::string run(const std::string& text, const js::Options& options = {}) const {
    hal::Robot robot;
    std::string said;
    script::Program program(robot,
                            {.output = [&](std::string_view line) { said += line; },
                             .stack_size = Rig::kSmallStack,
                             .sandbox = sandbox,
                             .notice = [&](auto line) { said += '!' + std::string(line) + '\n'; }});
    const script::Outcome outcome = program.run(
        js::main_thread({path("scripts/p.js"), "var root = '" + path("") + "';" + text}, options));
    return said + (outcome.ending == script::Ending::finished ? "" : outcome.report());
  }

  script::Sandbox sandbox;

 private:
  Folder root_;
};

TASK_TEST(Files, AreAppendedToReadByLinesAndRemoved) {
  Site site;
  site.sandbox = script::Sandbox::open();
  EXPECT_EQ(site.run(R"(
    var file = root + 'log.txt';
    print(script.readAll(file));
    script.writeToFile(file, 'один\r\n');
    script.writeToFile(file, 2);
    script.writeData(file, [10, 256 + 65, 0xd1]);
    script.writeData(file, new Uint8Array([0x8f]));
    print(JSON.stringify(script.readAll(file)));
    script.writeToFile(root + 'gone', '');
    script.removeFile(root + 'gone');
    script.removeFile(root + 'gone');)"),
            "!there is no file to read: " + site.path("log.txt") +
                "\n[]\n[\"один\\n\",\"2\\n\",\"Aя\"]\n");
  EXPECT_EQ(site.get("log.txt"), "один\r\n2\nAя");
  EXPECT_EQ(site.get("gone"), "(none)");
}

VIRTUAL_TEST(Files, AreReadWrittenAndIncludedInTheRunsEncoding) {
  const Site site;
  site.put("scripts/old", "\xE4\xE0\r\xED\xE5\xF2\r\n");
  site.put("scripts/wide", {"\xFF\xFE\x34\x04\x30\x04\r\0\n\0", 10});
  site.put("scripts/lib.js", "// \xE4\nword = '\xE4\xE0'");
  const std::string text = R"(
    include('lib.js');
    script.writeToFile('own', word);
    print(JSON.stringify(['old', 'wide', 'own'].map(script.readAll)));
    try { script.writeToFile('own', 'é') } catch (e) { print(e.message) })";
  EXPECT_EQ(site.run(text, {.encoding = hal::Encoding("cp1251")}),
            "[[\"да\\n\",\"нет\\n\"],[\"да\\n\"],[\"да\"]]\n"
            "cp1251 lacks the first character of \"é\"\n");
  EXPECT_EQ(site.get("out/own"), "\xE4\xE0");
  EXPECT_CONTAINS(site.run(text), "Error: lib.js:2: this is not UTF-8 text");
  EXPECT_CONTAINS(site.run("script.readAll('old')"), "Error: old:1: this is not UTF-8 text");
}

VIRTUAL_TEST(Files, AFailureIsANoticeAndTheProgramGoesOn) {
  Site site;
  site.sandbox = script::Sandbox::open();
  EXPECT_EQ(site.run("for (var i = 0; i < 3; i++) script.writeToFile('/dev/full/x', 1); print(i)"),
            "!cannot write /dev/full/x: Not a directory\n3\n");
  EXPECT_CONTAINS(site.run("script.readAll('/dev/zero')", {.memory_limit = 4 << 20}),
                  "out of memory: /dev/zero is too large to read");
}

TASK_TEST(Files, AKillEndsAWaitForAPipe) {
  Site site;
  site.sandbox = script::Sandbox::open();
  ASSERT_EQ(mkfifo(site.path("pipe").c_str(), 0600), 0);
  const std::fstream both_ends(site.path("pipe"));
  for (const std::string call :
       {"readAll(root + 'pipe')", "writeToFile(root + 'pipe', 'x'.repeat(1e6))"}) {
    EXPECT_EQ(site.run("function victim() { Threading.sendMessage('main', 0); script." + call + R"(;
                                            print('went on') }
      function main() {
        Threading.startThread('t', victim);
        Threading.receiveMessage();
        script.wait(5);
        Threading.killThread('t');
      })"),
              "");
  }
}

VIRTUAL_TEST(Sandbox, WritesAndRemovalsTouchOnlyTheOutputFolder) {
  const Site site;
  site.put("scripts/data", "theirs");
  site.put("secret", "secret");
  EXPECT_EQ(site.run("script.removeFile('data')"), "");
  EXPECT_FALSE(fs::exists(site.path("out")));
  EXPECT_EQ(site.run(R"(
    for (var name of ['a', '/home/root/trik/scripts/a', '../../a', '/a', 'x/../a']) {
      script.writeToFile(name, 1);
    }
    script.writeToFile(root + 'secret', 'mine');
    print(script.readAll(root + 'secret'));
    script.removeFile(root + 'secret');
    script.removeFile('../secret');
    script.writeToFile('deep/er/file', 2);)"),
            "[mine]\n");
  EXPECT_CONTAINS(site.run("script.writeToFile('a\\0b', 3)"), "!cannot write a");
  EXPECT_EQ(site.get("out/a"), "11111");
  EXPECT_EQ(site.get("out/deep/er/file"), "2");
  EXPECT_EQ(site.get("scripts/data"), "theirs");
  EXPECT_EQ(site.get("secret"), "secret");
}

VIRTUAL_TEST(Sandbox, ReadsLookInTheOutputFolderThenTheScriptsAndNowhereElse) {
  const Site site;
  site.put("scripts/data",
           "\xEF\xBB\xBF"
           "given");
  site.put("secret", "secret");
  EXPECT_EQ(site.output_of(R"(
    print(['data', '/home/root/trik/scripts/data', root + 'scripts/data', '../secret',
           root + 'secret', '/home/root/trik/scripts/../secret', ''].map(script.readAll));
    script.writeToFile('data', 'own');
    print(script.readAll('data'));)"),
            "[[given], [given], [given], [], [], [], []]\n[own]\n");
}

VIRTUAL_TEST(Sandbox, LinksDoNotLeadOut) {
  const Site site;
  site.put("secret", "secret");
  fs::create_directory(site.path("out"));
  fs::create_symlink(site.path("secret"), site.path("scripts/link"));
  fs::create_symlink(site.path(""), site.path("out/up"));
  fs::create_symlink(site.path("new"), site.path("out/dangling"));
  EXPECT_EQ(
      site.run(R"(
    print(['link', 'up/secret', 'none/../link', 'none/../up/secret'].flatMap(script.readAll));
    script.writeToFile('up/secret', 1);
    script.removeFile('up/secret');
    script.writeToFile('dangling', 1);)"),
      "!there is no file to read: link\n!there is no file to read: up/secret\n"
      "!there is no file to read: none/../link\n!there is no file to read: none/../up/secret\n"
      "[]\n!cannot write up/secret: Permission denied\n"
      "!cannot remove up/secret: Permission denied\n"
      "!cannot write dangling: Too many levels of symbolic links\n");
  EXPECT_EQ(site.get("secret"), "secret");
  EXPECT_EQ(site.get("new"), "(none)");
}

VIRTUAL_TEST(Sandbox, AnAllowedFolderIsUsedWhereItIs) {
  Site site;
  fs::create_directory(site.path("maps"));
  site.put("maps-too", "secret");
  site.sandbox.allowed_folders = {site.path("maps/")};
  EXPECT_EQ(site.output_of(R"(script.writeToFile(root + 'maps/m', 1);
                        print(script.readAll('../maps/m'), script.readAll(root + 'maps-too')))"),
            "[1][]\n");
  EXPECT_EQ(site.get("maps/m"), "1");
}

VIRTUAL_TEST(Sandbox, WhatAProgramWritesHasALimit) {
  Site site;
  site.sandbox.output_limit = 100'000;
  for (const char* const loop : {"for (;;) script.writeToFile('log', 'x'.repeat(1000))",
                                 "for (var n = 0;; n++) script.writeToFile(n, '')",
                                 "for (var n = 0; n < 99; n++) script.writeToFile(`d${n}/`, '')"}) {
    EXPECT_CONTAINS(site.run(loop), "the program has written too much; the limit is 100000 bytes");
  }
}

VIRTUAL_TEST(Sandbox, ANameThatIsTooLongForTheSystemIsNoFile) {
  const Site site;
  site.put("scripts/data", "given");
  EXPECT_EQ(site.output_of("print([10, 5000].map(n => script.readAll('./'.repeat(n) + 'data')))"),
            "[[given], []]\n");
}

VIRTUAL_TEST(Sandbox, TheShellDoesNothingButSaySo) {
  const Site site;
  EXPECT_EQ(
      site.run("script.system('touch ' + root + 'made', true); print('on')"),
      "!the shell is not allowed, so this was not run: touch " + site.path("made") + "\non\n");
  EXPECT_EQ(site.get("made"), "(none)");
}

void check_the_shell() {
  Site site;
  site.sandbox = script::Sandbox::open();
  ASSERT_EQ(mkfifo(site.path("pipe").c_str(), 0600), 0);
  EXPECT_EQ(site.run(R"(script.system(`printf '%s' "it's" > ${root}made`, true);
                        print(script.readAll(root + 'made'));
                        script.system(`echo later > ${root}pipe`);)"),
            "[it's]\n");
  EXPECT_EQ(blocking([&] { return site.get("pipe"); }), "later\n");

  // The command's child holds the pipe open for as long as it lives.
  const auto ended = spawn([&] { return blocking([&] { return site.get("pipe"); }); });
  EXPECT_EQ(site.output_of(R"(
    function victim() {
      script.system(`(echo > ${root}begun; exec sleep 1000) > ${root}pipe; true`, true);
      print('went on');
    }
    function main() {
      Threading.startThread('t', victim);
      while (!script.readAll(root + 'begun').length) script.wait(1);
      Threading.killThread('t');
    })"),
            "");
  EXPECT_EQ(ended.join(), "");
}

TASK_TEST(Shell, RunsCommandsAndAKillEndsOneThatIsAwaited) { check_the_shell(); }

VIRTUAL_TEST(Shell, LetsVirtualTimePassWhileASlowCommandRuns) {
  Site site;
  site.sandbox.allow_shell = true;
  EXPECT_FALSE(with_timeout(std::chrono::milliseconds(5),
                            [&] { return site.run("script.system('sleep 1000', true)"); }));
}

VIRTUAL_TEST(Include, EvaluatesAFileEachTimeAndKeepsItsDeclarationsLocal) {
  for (const bool open : {false, true}) {
    Site site;
    site.sandbox.allow_all_files = open;
    site.put("scripts/lib.js",
             "\xEF\xBB\xBF'use strict';\r\nlet own = 2; function main() {}\r\n"
             "globalThis.twice = function (x) { return own * x }; print('loaded') // end");
    EXPECT_EQ(site.run(R"(
      include('lib.js');
      function work() { print(twice(2), typeof own) }
      function main() {
        include('/home/root/trik/scripts/lib.js');
        Threading.startThread('t', work);
      })"),
              "loaded\nloaded\n4undefined\n");
  }
}

VIRTUAL_TEST(Include, ErrorsNameTheIncludedFileAndItsLine) {
  const Site site;
  site.put("scripts/lib (1).js", "\nfail = function () {\n  throw 'oops';\n}");
  site.put("scripts/bad.js", "\n\n}) + (function () {");
  site.put("scripts/self.js", "include('self.js')");
  EXPECT_EQ(site.run("include('lib (1).js');\nfail()"),
            "lib (1).js:3: in thread \"main\": uncaught exception: oops\n  3 | throw 'oops';\n"
            "  in fail, line 3\n  at the top level, line 2 of " +
                site.path("scripts/p.js"));
  site.put("scripts/top.js", "\nnull.x");
  EXPECT_CONTAINS(site.run("include('top.js')"),
                  "\n  at the top level, line 2\n  at the top level, line 1 of");
  EXPECT_CONTAINS(site.run("include('bad.js')"), "bad.js:3: in thread \"main\": SyntaxError");
  EXPECT_CONTAINS(
      site.run("\ninclude('none.js')"),
      "p.js:2: in thread \"main\": Error: cannot include \"none.js\": there is no such");
  EXPECT_CONTAINS(site.run("include('self.js')"), stack_overflow());
  site.put("scripts/long.js", std::string(2000, ' '));
  EXPECT_CONTAINS(site.run("include('long.js')", {.source_limit = 1000}), "File too large");
}

VIRTUAL_TEST(NewThread, ItsDefinitionPassWritesNothingAndRunsNoCommand) {
  const Site site;
  EXPECT_EQ(site.run(R"(
    var again;
    script.removeFile('log');
    script.writeToFile('log', 'top ');
    if (again) script.system('true');
    function work() { script.writeToFile('log', 'work') }
    function main() { again = true; script.writeData('log', [33]); Threading.startThread('t', work) })"),
            "");
  EXPECT_EQ(site.get("out/log"), "top !work");
}

}  // namespace
}  // namespace sinew::test
