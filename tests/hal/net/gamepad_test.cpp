// The gamepad's port on a C++ robot, without a server. tests/script/server has the protocol's
// tests.
#include "peer.hpp"

namespace sinew::test {
namespace {

PLAIN_TEST(GamepadNetwork, FeedsTheGamepadUntilTheRobotEnds) {
  Scheduler scheduler({.processors = 1});
  OperatorLog operator_log;
  auto robot = std::make_unique<hal::Robot>();
  const auto attach = [&] {
    return hal::attach_gamepad_network(scheduler, *robot, operator_log.network(), 0);
  };
  EXPECT_TRUE(throws<hal::DeviceError>(attach));

  robot->attach(std::make_unique<hal::Gamepad>());
  auto events = robot->gamepad().events().subscribe();
  Peer phone(attach());
  phone.socket.write("pad 1 -100 42\n");
  EXPECT_EQ(events.receive().kind, hal::GamepadEvent::Kind::connected);
  EXPECT_EQ(events.receive().y, 42);

  robot.reset();
  EXPECT_EQ(phone.hear(), Peer::kClosed);
}

}  // namespace
}  // namespace sinew::test
