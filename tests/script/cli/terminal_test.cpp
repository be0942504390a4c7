// `sinew repl`, and what `sinew run` does on a terminal.
#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "command.hpp"
#include "support/eventually.hpp"

namespace sinew::test {
namespace {

/// A pseudo-terminal, for the standard input and error of the commands that it starts.
class Terminal {
 public:
  Terminal() {
    std::array<char, 64> name{};
    if (unlockpt(far_) != 0 || ptsname_r(far_, name.data(), name.size()) != 0) {
      throw std::runtime_error("cannot make a terminal");
    }
    path_ = name.data();
    near_ = open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    close(near_);
    close(far_);
  }

  [[nodiscard]] Child start(Words words) const {
    words.insert(words.begin(), {"sh", "-c", R"(exec "$@" <"$0" 2>"$0")", path_, SINEW_PROGRAM});
    return Child(words, {.environment = {"HOME=" + home / "", "TERM=xterm", "LC_ALL=C.UTF-8",
                                         kNoSleepAtExit}});
  }

  void type(std::string_view keys) const {
    EXPECT_EQ(write(far_, keys.data(), keys.size()), std::ssize(keys));
  }

  /// Waits until it shows `text`, after what was last awaited.
  void await(std::string_view text) {
    constexpr int kHang = 60'000;  // milliseconds
    while (!holds(shown_, text)) {
      pollfd readable{far_, POLLIN, 0};
      std::array<char, 1024> bytes{};
      if (poll(&readable, 1, kHang) != 1) throw std::runtime_error("it shows only: " + shown_);
      shown_.append(bytes.data(), static_cast<std::size_t>(read(far_, bytes.data(), bytes.size())));
    }
    shown_.erase(0, shown_.find(text) + text.size());
  }

  /// Waits for the command to take the keys one by one.
  void await_raw() const {
    eventually([this] { return !echoes(); });
  }

  /// Only a prompt on a new line counts. The editor also redraws the old one, and a Ctrl-D that
  /// answered that could arrive while the command runs, when the terminal drops it.
  void await_prompt() { await("\n> "); }

  void answer(std::string_view keys) {
    await_prompt();
    await_raw();
    type(keys);
  }

  [[nodiscard]] bool echoes() const {
    termios settings{};
    tcgetattr(near_, &settings);
    return (settings.c_lflag & ECHO) != 0;
  }

  const Folder home;

 private:
  int far_ = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  int near_ = -1;
  std::string path_;
  std::string shown_;
};

ChildResult pipe_to_repl(const std::string& lines) {
  return run_child({SINEW_PROGRAM, "repl"}, {.environment = {kNoSleepAtExit}, .input = lines});
}

PLAIN_TEST(Repl, ShowsValuesAndWaitsForTheRestOfACommand) {
  const ChildResult result = pipe_to_repl(
      "var a = 1\r\nfunction f(x) {\n  return x +\n    a\n}\nf(2)\n\n/*\n*/ "
      "[f(\n3)]\n`a\nb`.length\n"
      "brick.sensor(A1).read()");
  EXPECT_EQ(result.out, "3\n[4]\n3\n80\n");
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.status, 0);
}

PLAIN_TEST(Repl, OutlastsAnErrorAndEndsWithStatus1) {
  const ChildResult result = pipe_to_repl("a = 5\nbrick.motor('M9').power()\nb c\na\nif (a) {");
  EXPECT_EQ(result.out, "5\n5\n");
  EXPECT_TRUE(holds(result.err, "\"M9\"; the motor ports are M1")) << result;
  EXPECT_NE(result.err.find("SyntaxError"), result.err.rfind("SyntaxError")) << result;
  EXPECT_EQ(result.status, 1);
}

PLAIN_TEST(Repl, GoesOnAfterAQuitOrAFailedHandler) {
  const ChildResult result = pipe_to_repl(
      "var a = 1\nscript.quit()\ntypeof a\nscript.repeat(1, () => null.x); for (;;);\n'on'");
  EXPECT_EQ(result.out, "\"undefined\"\n\"on\"\n");
  EXPECT_TRUE(holds(result.err, "TypeError")) << result;
}

PLAIN_TEST(Repl, CtrlCStopsTheMotorsAtThePromptOrInACommand) {
  Terminal terminal;
  Child child = terminal.start({"repl"});
  for (const std::string rest : {"", "for (;;);"}) {
    terminal.answer("brick.motor(M1).setPower(50); print('on', " + std::to_string(rest.size()) +
                    ");" + rest + '\n');
    child.await_output("on" + std::to_string(rest.size()));
    if (rest.empty()) terminal.await_prompt();
    child.send_signal(SIGINT);
    terminal.await("stopped");
    terminal.answer("print('power ', brick.motor(M1).power())\n");
  }
  terminal.answer("\x04");
  const ChildResult result = child.finish();
  EXPECT_EQ(result.out, "on0\npower 0\non9\npower 0\n");
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(terminal.echoes());
}

PLAIN_TEST(Repl, RemembersLinesFromOneSessionToTheNext) {
  Terminal terminal;
  for (const char* const keys : {"'ёж' + 6 * 7\n", "\x1b[A\n"}) {
    Child child = terminal.start({"repl"});
    terminal.answer(keys);
    terminal.answer("\x04");
    EXPECT_EQ(child.finish().out, "\"ёж42\"\n");
  }
}

PLAIN_TEST(OnATerminal, TheKeyboardIsTheRobotsKeysInRealTime) {
  Terminal terminal;
  const std::string file = terminal.home.write("p.js", R"(
    brick.keys().buttonPressed.connect((code, value) => print(code, ':', value));
    print('ready');
    script.run();)");
  Child child = terminal.start({"run", file, "--realtime"});
  child.await_output("ready");
  terminal.await_raw();
  terminal.type("\x1b[A\x1b[3~x\n");
  child.await_output("28:0");
  terminal.type("\x1b");
  child.await_output("\n1:0");
  terminal.type("p");
  const ChildResult result = child.finish();
  EXPECT_TRUE(result.out.starts_with("ready\n103:1\n103:0\n28:1\n28:0\n1:1\n1:0\n")) << result;
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(terminal.echoes());
}

PLAIN_TEST(OnATerminal, ALongSimulationShowsProgress) {
  Terminal terminal;
  const std::string file = terminal.home.write("p.js", "for (;;) brick.sensor(A1).read()");
  Child child = terminal.start({"run", file, "--time-limit", "36000000"});
  terminal.await(" of at most 10000:00:00");
  child.send_signal(SIGINT);
  terminal.await("\r\x1b[Ksinew: interrupted");
  EXPECT_EQ(child.finish().status, 130);
}

}  // namespace
}  // namespace sinew::test
