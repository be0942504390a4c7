// What a careless, slow or unwelcome client can and cannot do to a robot.
#include <sys/resource.h>

#include <sinew/hal/net/limits.hpp>
#include "../memory.hpp"
#include "serve_rig.hpp"

namespace sinew::test {
namespace {

namespace fs = std::filesystem;

PLAIN_TEST(Safety, EveryPortIsOnLoopbackByDefault) {
  const ServedRobot rig;
  for (const Address& port : {rig.control, rig.telemetry, rig.gamepad, rig.mail}) {
    EXPECT_EQ(port.host(), "127.0.0.1");
  }
}

PLAIN_TEST(Safety, OnlyAllowedAddressesAreHeard) {
  ServedRobot rig({.allow = {"127.0.0.4/31"}});
  for (const Address& port : {rig.control, rig.telemetry, rig.mail}) {
    EXPECT_EQ(Peer(port, "127.0.0.5").ask("version"), "version: 3.1.4");
    for (const char* const stranger : {"127.0.0.1", "127.0.0.6"}) {
      EXPECT_EQ(Peer(port, stranger).hear_any(), Peer::kClosed);
    }
  }
  EXPECT_EQ(Peer(rig.gamepad, "127.0.0.6").hear_any(), Peer::kClosed);
  rig.operator_log.await(
      "gamepad: closed a connection from 127.0.0.6: that address is not allowed");
}

PLAIN_TEST(Safety, AWebPagesRequestRunsNothing) {
  ServedRobot rig;
  const std::string body =
      ':' + framed({"file:a.js:1", "direct:" + kEndless, "data:x"}) + "\npad 1 9 9\nbtn 1\n";
  for (const Address& port : {rig.control, rig.telemetry, rig.gamepad, rig.mail}) {
    Peer browser(port);
    browser.socket.write("POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n" + body);
    EXPECT_EQ(browser.hear(), Peer::kClosed);
  }
  EXPECT_FALSE(fs::exists(rig.scripts));
  EXPECT_EQ(rig.power(), 0);
  EXPECT_FALSE(rig.robot().mailbox().has_mail());
  EXPECT_FALSE(rig.robot().gamepad().was_pressed(1));
}

PLAIN_TEST(Safety, TooLongAFrameIsRefusedAtItsLength) {
  ServedRobot rig;
  Peer studio(rig.control);
  studio.say({"file:a.js:" + std::string(hal::net::kFileLimit, ' ')});
  EXPECT_EQ(studio.catch_up(), Frames{});
  EXPECT_EQ(fs::file_size(rig.scripts + "/a.js"), hal::net::kFileLimit);
  studio.socket.write(std::to_string(hal::net::kControlFrameLimit + 1));
  EXPECT_EQ(studio.hear(), Peer::kClosed);
  rig.operator_log.await("it sent a frame of more than");
}

PLAIN_TEST(Safety, AnUploadStaysInTheScriptsFolder) {
  ServedRobot rig;
  const std::string outside = rig.folder / "outside.js";
  replace_file(outside, "print('outside');");
  fs::create_directory(rig.scripts);
  fs::create_symlink(outside, rig.scripts + "/soft.js");
  fs::create_hard_link(outside, rig.scripts + "/hard.js");
  fs::create_directory_symlink(rig.folder / "", rig.scripts + "/up");

  Peer studio(rig.control);
  for (const std::string& name : Frames{"../outside.js",
                                        outside,
                                        "up/outside.js",
                                        "..",
                                        "",
                                        ".a",
                                        "..\\a",
                                        "a\nb",
                                        {"a\0b", 3},
                                        std::string(256, 'a')}) {
    EXPECT_CONTAINS(studio.ask("file:" + name + ":new"), "error: \"");
    EXPECT_CONTAINS(studio.ask("run:" + name), "error: \"");
  }
  studio.say({"file:soft.js:new", "file:hard.js:new"});
  EXPECT_EQ(studio.catch_up(), Frames{});

  EXPECT_EQ(read_file(outside), "print('outside');");
  EXPECT_EQ(read_file(rig.scripts + "/soft.js"), "new");
  EXPECT_EQ(names_in(rig.scripts), (Frames{"hard.js", "soft.js", "up"}));
  EXPECT_EQ(names_in(rig.folder / ""), (Frames{"outside.js", "scripts"}));
}

PLAIN_TEST(Safety, AnUploadThatIsCutShortLeavesTheOldFile) {
  ServedRobot rig;
  const std::string upload = framed({"file:a.js:print('new');"});
  Peer studio(rig.control);
  studio.say({"file:a.js:old"});
  studio.catch_up();
  for (std::size_t size = 0; size < upload.size(); ++size) {
    Peer dropping(rig.control);
    dropping.socket.write(upload.substr(0, size));
    shutdown(dropping.socket.number(), SHUT_WR);
    ASSERT_EQ(dropping.hear(), Peer::kClosed);
    ASSERT_EQ(read_file(rig.scripts + "/a.js"), "old");
  }
}

PLAIN_TEST(Safety, AnUploadThatDoesNotFitLeavesTheOldFileAndDoesNotRunIt) {
  ServedRobot rig;
  Peer studio(rig.control);
  studio.say({"file:a.js:print('old');"});
  studio.catch_up();
  {
    // A write then fails part of the way, as on a full disk.
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{1 << 20, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    const Finally restore([&] {
      setrlimit(RLIMIT_FSIZE, &before);
      std::signal(SIGXFSZ, handler);
    });
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    EXPECT_CONTAINS(studio.ask("file:a.js:" + std::string(3 << 19, ' ')), "File too large");
  }
  EXPECT_CONTAINS(studio.ask("file:.other:"), "error: ");
  EXPECT_EQ(studio.ask("run:a.js"), "error: a.js: not run, as its upload failed");
  EXPECT_EQ(read_file(rig.scripts + "/a.js"), "print('old');");
  EXPECT_EQ(names_in(rig.scripts), Frames{"a.js"});
  studio.say({"file:a.js:print('new');"});
  EXPECT_EQ(studio.ask("run:a.js"), "print: new\n");
}

PLAIN_TEST(Safety, AClientThatDoesNotReadDelaysNeitherTheProgramNorAStop) {
  ServedRobot rig;
  Peer deaf(rig.control);
  constexpr std::size_t kPrinted = 640 * 50'000;
  deaf.say(
      {"directScript:var line = 'x'.repeat(49999); for (var i = 0; i < 640; ++i) print(line);"
       "brick.motor(M1).setPower(50); for (;;);"});
  eventually([&] { return rig.power() == 50; });
  deaf.say({"stop"});
  eventually([&] { return rig.power() == 0; });

  // It is told exactly how much it has missed.
  std::size_t heard = 0;
  std::size_t dropped = 0;
  while (heard + dropped < kPrinted) {
    const std::string frame = deaf.hear();
    if (frame.starts_with("info: ")) {
      dropped += std::stoul(frame.substr(std::strlen("info: ")));
    } else {
      ASSERT_TRUE(frame.starts_with("print: "));
      heard += frame.size() - std::strlen("print: ");
    }
  }
  EXPECT_EQ(heard + dropped, kPrinted);
  EXPECT_GT(dropped, 0U);
}

PLAIN_TEST(Safety, ACrowdOfIdleClientsCannotKeepAStopOut) {
  ServedRobot rig;
  {
    Peer starter(rig.control);
    starter.say({"file:a.js:" + kEndless});
    EXPECT_EQ(starter.ask("run:a.js"), "print: driving\n");
  }
  std::deque<Peer> crowd;
  while (crowd.size() < hal::net::kMostClients) {
    crowd.emplace_back(rig.control).catch_up();
    crowd.back().socket.write("9999:file:");
  }
  EXPECT_EQ(rig.power(), 50);
  Peer studio(rig.control);
  studio.say({"stop"});
  EXPECT_EQ(studio.catch_up(), Frames{});
  EXPECT_EQ(rig.power(), 0);
  EXPECT_EQ(crowd.front().hear(), Peer::kClosed);
}

PLAIN_TEST(Safety, UnfinishedUploadsShareOneBudgetThatKeepsNoUsualProgramOut) {
  ServedRobot rig;
  const std::string upload = framed({"file:a.js:" + std::string(hal::net::kFileLimit, ' ')});
  std::deque<Peer> crowd;
  while (crowd.size() < 3) {
    // Any of them may be the one that is closed.
    throws<std::system_error>(
        [&] { crowd.emplace_back(rig.control).socket.write(upload.substr(0, upload.size() - 1)); });
  }
  rig.operator_log.await("too many long frames are arriving at once");
  Peer studio(rig.control);
  studio.say({"file:b.js:print(1)" + std::string(50'000, ' ')});
  EXPECT_EQ(studio.ask("run:b.js"), "print: 1\n");
}

PLAIN_TEST(Safety, AFloodOfCommandsLeavesTheProgramItsTurns) {
  ServedRobot rig;
  Peer studio(rig.control);
  EXPECT_EQ(studio.ask(
                "directScript:print('on');"
                "for (var i = 0; i < 5; i++) { mailbox.receive(); brick.motor(M1).setPower(i + 1) }"
                "script.run()"),
            "print: on\n");
  const Peer flooder(rig.control);
  const std::string flood = framed(Frames(100'000, "keepalive"));
  Scheduler other({.processors = 1});
  WaitGroup under_way(1);
  const Task<> flooding = other.spawn([&] {
    flooder.socket.write(flood);
    for (under_way.done();;) flooder.socket.write(flood);
  });
  under_way.wait();
  for (int turn = 1; turn <= 5; ++turn) {
    rig.robot().mailbox().deliver({1, "go on"});
    eventually([&] { return rig.power() == turn; });
  }
  EXPECT_FALSE(flooding.done());
  studio.say({"stop"});
  eventually([&] { return rig.power() == 0; });
}

PLAIN_TEST(Safety, DirectCodeCannotPileUp) {
  ServedRobot rig;
  Peer studio(rig.control);
  const std::string large = "direct://" + std::string(hal::net::kFileLimit * 2 / 3, ' ');
  EXPECT_EQ(studio.ask("direct:" + kEndless), "print: driving\n");
  studio.say({large});
  EXPECT_EQ(studio.ask(large), "error: too much direct code is waiting to run");
  studio.say({"stop", large});
  EXPECT_EQ(studio.catch_up(), Frames{});
}

/// A third of the clients see their program run, and stop it. The others drop while it runs or at
/// any byte, some with a reset.
void upload_run_and_stop(ServedRobot& rig, std::mt19937& random) {
  const std::string name = std::to_string(random() % 4) + ".js";
  const std::string start =
      framed({"follow",
              "file:" + name + ":brick.motor(M1).setPower(50); script.timer(1); print('on');" +
                  (random() % 2 == 0 ? "for (;;);" : "mailbox.receive();"),
              "run:" + name});
  Peer control(rig.control);
  const Peer telemetry(rig.telemetry);
  telemetry.say({"data"});
  const linger abrupt{static_cast<int>(random() % 2), 0};
  setsockopt(control.socket.number(), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
  const auto fate = random() % 3;
  control.socket.write(start.substr(0, fate == 0 ? random() % start.size() : start.size()));
  if (fate == 0) return;
  ASSERT_EQ(control.hear(), "following");
  ASSERT_EQ(control.hear(), "print: on\n");
  if (fate == 1) return;
  ASSERT_EQ(control.ask("stop"), "ended: stopped");
  ASSERT_EQ(rig.power(), 0);
}

/// The processor and this thread each keep up to four, from their first wait on.
constexpr std::size_t kWaitersDescriptors = 8;

PLAIN_TEST(Safety, AThousandCyclesWithClientsDroppingLeaveMemoryAndDescriptorsFlat) {
  ServedRobot rig;
  std::mt19937 random(1000);
  const auto descriptors = [] { return names_in("/proc/self/fd").size(); };
  const std::size_t at_rest = descriptors() + kWaitersDescriptors;
  const auto cycle = [&](int count) {
    for (int round = 0; round < count; ++round) {
      upload_run_and_stop(rig, random);
      rig.operator_log.clear();
    }
    eventually([&] { return descriptors() <= at_rest; });
    Peer last(rig.control);
    last.say({"stop"});
    last.catch_up();
  };
  cycle(100);
  const std::ptrdiff_t resident = resident_bytes();
  const std::ptrdiff_t growth = steady_heap_growth([&] { cycle(scaled(200)); });
  EXPECT_EQ(rig.power(), 0);
  EXPECT_EQ(names_in(rig.scripts), (Frames{"0.js", "1.js", "2.js", "3.js"}));
  if (!kCanWeighMemory) return;
  EXPECT_LT(growth, 200 * 150);
  EXPECT_LT(resident_bytes() - resident, 2'000'000);
}

}  // namespace
}  // namespace sinew::test
