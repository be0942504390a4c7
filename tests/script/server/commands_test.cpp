// `sinew serve`, `sinew send` and networked runs, as processes.
#include <sinew/process.hpp>
#include <sinew/serve/send.hpp>

#include "hal/sim/project_files.hpp"
#include "mock/board.hpp"
#include "serve_rig.hpp"
#include "support/child.hpp"

namespace sinew::test {
namespace {

const std::string kSinew = SINEW_PROGRAM;
const std::string kSource = SINEW_SOURCE;
const std::string kFreePorts =
    "--control-port 0 --telemetry-port 0 --gamepad-port 0 --mailbox-port 0";

Frames with_free_ports(Frames command) {
  std::istringstream words(kFreePorts);
  for (std::string word; words >> word;) command.push_back(word);
  return command;
}

/// From a log's "sinew: NAME on HOST:PORT".
std::string port_in(std::string_view line) { return std::string(line.substr(line.rfind(':') + 1)); }

/// A process that says where it listens.
struct Listening {
  explicit Listening(const Frames& command)
      : process(command, {.input = Stream::null, .output = Stream::pipe, .error = Stream::pipe}) {}

  /// Skips the lines before that one.
  std::string await(std::string_view part) {
    while (const std::optional<std::string_view> line = log.read_line()) {
      if (line->find(part) != std::string_view::npos) return std::string(*line);
    }
    throw std::runtime_error("it ended without saying " + std::string(part));
  }
  std::string next_output() { return std::string(output.read_line().value_or("(ended)")); }

  Process process;
  BufferedReader output{process.output};
  BufferedReader log{process.error};
};

struct Editor {
  Frames send(const std::string& text, const std::string& name = "a.js") const {
    replace_file(folder / name, text);
    return {kSinew, "send", folder / name, "--to", "127.0.0.1", "--port", port};
  }

  std::string port;
  Folder folder{};
};

PLAIN_TEST(Commands, SendRunsAProgramOnAServerAndGivesItsOutputAndStatus) {
  const Folder scripts;
  Listening server(with_free_ports({kSinew, "serve", "--scripts", scripts / "new", "--hull", "6"}));
  const Editor editor{port_in(server.await("control on 127.0.0.1:"))};

  ChildResult result = run_child(editor.send("\xEF\xBB\xBFprint(mailbox.myHullNumber());\r\n"));
  EXPECT_EQ(std::tuple(result.status, result.out, result.err), std::tuple(0, "6\n", "")) << result;
  EXPECT_EQ(server.next_output(), "6");

  result = run_child(editor.send("print(1);\nnothing();"));
  EXPECT_EQ(std::pair(result.status, result.out), std::pair(1, std::string("1\n")));
  EXPECT_CONTAINS(result.err, "a.js:2: ");

  result = run_child(editor.send("print(1)", "a.py"));
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.err, "a.py: Sinew runs JavaScript, not Python\n");

  result = run_child(
      editor.send(zip_of({{"metaInfo.xml", meta_info({{"activeCode", "print(2)"}})}}), "b.qrs"));
  EXPECT_EQ(std::pair(result.status, result.out), std::pair(0, std::string("2\n"))) << result;
  EXPECT_EQ(read_file(scripts / "new/b.js"), "print(2)");

  Frames store = editor.send("nothing();", "lib.js");
  store.emplace_back("--no-run");
  EXPECT_EQ(run_child(store).status, 0);
  EXPECT_EQ(read_file(scripts / "new/lib.js"), "nothing();");

  server.process.send(SIGTERM);
  EXPECT_EQ(server.process.wait().code, 130);
}

PLAIN_TEST(Commands, SigtermEndsAServerWhoseOutputNobodyReads) {
  const Folder scripts;
  Listening server(with_free_ports({kSinew, "serve", "--scripts", scripts / "new"}));
  const int port = std::stoi(port_in(server.await("control on 127.0.0.1:")));
  const Peer studio(Address::loopback(static_cast<std::uint16_t>(port)));
  studio.say({"directScript:for (;;) print('x'.repeat(1 << 20))"});
  // One print is more than the pipe holds, so its first byte shows that the server is stuck.
  ASSERT_TRUE(server.output.read_exactly(1));
  server.process.send(SIGTERM);
  EXPECT_EQ(server.process.wait().code, 130);
}

PLAIN_TEST(Commands, SigtermEndsASendWhoseOutputNobodyReadsAndStopsItsProgram) {
  ServedRobot rig;
  const Editor editor{std::to_string(rig.control.port())};
  Listening sender(
      editor.send("brick.motor(M1).setPower(50); for (;;) print('x'.repeat(1 << 17))"));
  // One print is more than the pipe holds, so its first byte shows that the sender is stuck.
  ASSERT_TRUE(sender.output.read_exactly(1));
  sender.process.send(SIGTERM);
  EXPECT_EQ(sender.process.wait().code, 130);
  eventually([&] { return rig.power() == 0; });
}

PLAIN_TEST(Commands, SendConvertsAProgramToUtf8AndLeavesOtherFilesAlone) {
  ServedRobot rig;
  for (const auto& [name, stored] : {std::pair{"a.js", "'да'"}, {"a.png", "'\xE4\xE0'"}}) {
    EXPECT_TRUE(serve::send({.file = rig.folder.write(name, "'\xE4\xE0'"),
                             .port = rig.control.port(),
                             .run = false,
                             .encoding = hal::Encoding("windows-1251")}));
    EXPECT_EQ(read_file(rig.scripts + '/' + name), stored);
  }
}

PLAIN_TEST(Commands, SendStreamsManyLinesWholeAndCtrlCStopsTheProgram) {
  ServedRobot rig;
  const Editor editor{std::to_string(rig.control.port())};
  std::string lines;
  for (int i = 0; i < 20'000; ++i) lines += std::to_string(i) + '\n';
  EXPECT_TRUE(run_child(editor.send("for (var i = 0; i < 20000; ++i) print(i);")).out == lines);

  Child sender(editor.send(kEndless));
  sender.await_output("driving\n");
  sender.send_signal(SIGINT);
  EXPECT_EQ(sender.finish().status, 130);
  EXPECT_EQ(rig.power(), 0);
}

PLAIN_TEST(Commands, SendWorksWithTriksOwnRuntime) {
  const Listener listener(Address::loopback());
  const Editor editor{std::to_string(listener.address().port())};
  for (const bool fails : {true, false}) {
    Child sender(editor.send("text"));
    Peer robot(listener.accept());
    for (const char* const frame : {"follow", "file:a.js:text", "version", "run:a.js"}) {
      EXPECT_EQ(robot.hear(), frame);
    }
    robot.say({"print: an earlier program\n", "version: 3.1.4", "print: one\n"});
    if (fails) robot.say({"error: Line 1: bad"});
    robot.socket.close();
    const ChildResult result = sender.finish();
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "one\n");
    EXPECT_CONTAINS(result.err, "does not say when a program ends");
    EXPECT_CONTAINS(result.err, fails ? "Line 1: bad\n" : "127.0.0.1 closed the connection");
  }
}

PLAIN_TEST(Commands, BadAddressesAndTakenPortsAreExplained) {
  const Listener taken(Address::loopback());
  const std::string port = std::to_string(taken.address().port());
  const Editor editor{port};
  const auto expect_refusal = [](const Frames& command, const std::string& cause) {
    const ChildResult result = run_child(command);
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_CONTAINS(result.err, cause);
  };
  expect_refusal(with_free_ports({kSinew, "serve", "--listen", "robot"}), "robot");
  expect_refusal(with_free_ports({kSinew, "serve", "--allow", "127.0.0.0/40"}), "from 0 to 32");
  expect_refusal({kSinew, "serve", "--control-port", "0", "--telemetry-port", port,
                  "--no-gamepad-port", "--mailbox-port", "0"},
                 "127.0.0.1:" + port);
  expect_refusal({kSinew, "run", "a.js", "--mailbox-port", "0"}, "needs --allow-network");
  expect_refusal(editor.send("", "a:b.js"), "colon");
}

PLAIN_TEST(Commands, CheckFindsMistakesAndTouchesNothing) {
  const MockBoard mock;
  Frames check{kSinew, "serve", "--check", "--robot", "trik", "--config", mock.folder()};
  const auto expect_refusal = [&](const std::string& cause) {
    const ChildResult result = run_child(check);
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_CONTAINS(result.err, cause);
  };
  EXPECT_EQ(run_child(check).status, 0);
  EXPECT_FALSE(std::filesystem::exists(mock.bed.real("/scripts")));  // the init script's mark
  mock.set_model("<M9><powerMotor/></M9>");
  expect_refusal("M9");
  check.insert(check.end(), {"--allow", "127.0.0.0/40"});
  expect_refusal("from 0 to 32");

  EXPECT_EQ(run_child({kSinew, "serve", "--check"}).status, 0);
  for (const char* const option : {"--world", "--config", "--input", "--data", "--photos"}) {
    check = {kSinew, "serve", "--check", option, mock.folder() + "/absent"};
    expect_refusal("/absent");
  }
}

PLAIN_TEST(Commands, TheExamplesTwoRobotsCooperate) {
  const std::string examples = kSource + "/examples/";
  Listening scout({kSinew, "run", examples + "serve/scout.js", "--hull", "1", "--allow-network",
                   "--world", examples + "robot/wall.xml", "--mailbox-port", "0"});
  const ChildResult carrier =
      run_child({kSinew, "run", examples + "serve/carrier.js", "--hull", "2", "--allow-network",
                 "--listen", "127.0.0.2", "--mailbox-port", port_in(scout.await("mailbox on"))});
  ASSERT_EQ(carrier.status, 0) << carrier;
  const int degrees = std::stoi(carrier.out.substr(std::strlen("carrier: driving ")));
  EXPECT_GT(degrees, 500);  // 30 cm
  EXPECT_EQ(scout.next_output(), "scout: the carrier says ready");
  EXPECT_EQ(scout.next_output(),
            "scout: the way is clear for " + std::to_string(degrees) + " degrees");
  EXPECT_EQ(scout.next_output(), "scout: the carrier says arrived");
  EXPECT_EQ(scout.process.wait().code, 0);
}

PLAIN_TEST(Commands, TheServiceServesTheBoard) {
  constexpr std::uint8_t kM1 = 0x14;
  MockBoard mock;
  const Folder folder;
  const std::string log = folder / "log";
  replace_file(log, "the run before\n");
  replace_file(folder / "settings", "SINEW='" + kSinew + "'\nCONFIG='" + mock.folder() +
                                        "'\nLOG='" + log + "'\nOPTIONS='" + kFreePorts + "'\n");
  std::filesystem::create_directory(mock.folder() + "/scripts");
  replace_file(
      mock.folder() + "/scripts/autorun.js",
      "gamepad.pad.connect((id, x) => brick.motor(M1).setPower(x));"
      "gamepad.padUp.connect(() => brick.motor(M1).setPower(1));"
      "mailbox.setHullNumber(3); script.wait(1); brick.motor(M1).setPower(10); script.run();");
  Child service({kSource + "/script/server/sinew-service", folder / "settings"});
  const auto port_of_the = [&](const std::string& name) {
    std::string text;
    eventually([&] { return (text = read_file(log)).find("gamepad on") != std::string::npos; });
    text.erase(0, text.find(name + " on "));
    return port_in(text.substr(0, text.find('\n')));
  };
  mock.coprocessor.await_written(kM1, 10);
  EXPECT_EQ(read_file(log + ".old"), "the run before\n");

  // The FIFO and the port feed one device.
  send(mock.gamepad, "pad 1 20 0\n");
  mock.coprocessor.await_written(kM1, 20);
  const Peer phone(
      Address::loopback(static_cast<std::uint16_t>(std::stoi(port_of_the("gamepad")))));
  phone.socket.write("pad 1 30 0\n");
  mock.coprocessor.await_written(kM1, 30);
  phone.socket.close();
  mock.coprocessor.await_written(kM1, 1);

  const Editor editor{port_of_the("control")};
  Child sender(editor.send(kEndless));
  mock.coprocessor.await_written(kM1, 50);
  mock.keys.press(KEY_POWER);
  EXPECT_EQ(sender.finish().err, "the program was stopped\n");
  mock.coprocessor.await_written(kM1, 0);

  service.send_signal(SIGTERM);
  EXPECT_EQ(service.finish().status, 130);
  EXPECT_EQ(read_file(mock.folder() + "/sinew-mailbox.txt"), "3\n");
}

}  // namespace
}  // namespace sinew::test
