// The gamepad's port.
#include <set>

#include <sinew/hal/net/limits.hpp>
#include "serve_rig.hpp"

namespace sinew::test {
namespace {

using PadKind = hal::GamepadEvent::Kind;

PLAIN_TEST(GamepadPort, ItsLinesReachAProgramAndALostConnectionReleasesThePads) {
  ServedRobot rig;
  Peer studio(rig.control);
  EXPECT_EQ(studio.ask("directScript:['pad', 'padUp', 'button', 'wheelEvent', 'custom', "
                       "'disconnected'].forEach(name => gamepad[name].connect("
                       "(...values) => print(name, values))); script.wait(1); print('ready');"
                       "script.run();"),
            "print: ready\n");
  Peer phone(rig.gamepad);
  const auto tell = [&](const char* lines) {
    phone.socket.write(lines);
    return studio.hear();
  };
  EXPECT_EQ(tell("\xEF\xBB\xBFpad 1 -100 42 \r\n"), "print: pad[1, -100, 42]\n");
  EXPECT_EQ(tell("\nkeepalive 3600000\npad 2 101 0\nbtn 3\n"), "print: button[3, 1]\n");
  EXPECT_EQ(tell("wheel -7\n"), "print: wheelEvent[-7]\n");
  EXPECT_EQ(tell("custom 4:stop\n"), "print: custom[4:stop]\n");
  phone.socket.close();
  EXPECT_EQ((std::set{studio.hear(), studio.hear()}),
            (std::set<std::string>{"print: padUp[1]\n", "print: disconnected[]\n"}));
}

PLAIN_TEST(GamepadPort, AConnectionReleasesOnlyItsOwnPads) {
  ServedRobot rig;
  hal::Gamepad& gamepad = rig.robot().gamepad();
  const Peer old(rig.gamepad);
  const Peer fresh(rig.gamepad);
  old.socket.write("pad 1 1 1\npad 2 1 1\n");
  eventually([&] { return gamepad.pad(2).has_value(); });
  fresh.socket.write("pad 2 9 9\nwheel 1\n");
  eventually([&] { return gamepad.wheel().has_value(); });
  old.socket.close();
  eventually([&] { return !gamepad.pad(1); });
  EXPECT_TRUE(gamepad.pad(2));
  EXPECT_TRUE(gamepad.connected());

  fresh.socket.write(std::string(hal::net::kLineLimit + 3, 'x'));
  eventually([&] { return !gamepad.connected(); });
  EXPECT_FALSE(gamepad.pad(2));
}

PLAIN_TEST(GamepadPort, DamagedLinesGiveNothingOutOfRange) {
  const Frames sound{"pad 1 -100 100", "pad 2 up",       "btn 5 down", "btn 31",
                     "wheel -99",      "keepalive 4000", "custom a b"};
  std::mt19937 random(4444);
  int accepted = 0;
  const int rounds = scaled(50'000);
  for (int round = 0; round < rounds; ++round) {
    const std::string line = mutated(sound[random() % sound.size()], random);
    const std::optional<hal::GamepadEvent> event = hal::parse_gamepad_line(line);
    if (!event) continue;
    ++accepted;
    ASSERT_TRUE(event->id >= 0 && event->id < hal::Gamepad::kIds) << line;
    ASSERT_LE(std::abs(event->y), 100) << line;
    ASSERT_TRUE(event->kind == PadKind::keepalive ? event->x >= 0 : std::abs(event->x) <= 100)
        << line;
    ASSERT_NE(line.find(event->text), std::string::npos) << line;
  }
  EXPECT_GT(accepted, rounds / 50);
  EXPECT_LT(accepted, rounds / 2);
}

PLAIN_TEST(GamepadPort, NoDamagedStreamLeavesAPadHeld) {
  ServedRobot rig;
  std::mt19937 random(4);
  for (int round = 0; round < scaled(500); ++round) {
    Peer phone(rig.gamepad);
    phone.socket.write(mutated("pad 1 50 50\nkeepalive 9\nbtn 2\npad 2 -5 0\ncustom x\n", random));
    shutdown(phone.socket.number(), SHUT_WR);
    ASSERT_EQ(phone.hear(), Peer::kClosed);
    for (int id = 0; id < hal::Gamepad::kIds; ++id) ASSERT_FALSE(rig.robot().gamepad().pad(id));
    ASSERT_FALSE(rig.robot().gamepad().connected());
  }
}

}  // namespace
}  // namespace sinew::test
