// The network of mailboxes. A Peer plays a robot with TRIK's own runtime, frame by frame.
#include <set>
#include <sinew/hal/mail_network.hpp>

#include <sinew/hal/net/limits.hpp>
#include "net/outgoing.hpp"
#include "net/peer_table.hpp"
#include "peer.hpp"

namespace sinew::test {
namespace {

/// A robot that has nothing but mail.
struct MailRobot {
  explicit MailRobot(Scheduler& scheduler, const hal::MailOptions& options,
                     const hal::NetworkOptions& connect_for_mail = {}) {
    robot.attach(std::make_unique<hal::Mailbox>());
    address =
        hal::attach_mail_network(scheduler, robot, operator_log.network(connect_for_mail), options);
  }
  MailRobot(Scheduler& scheduler, int hull) : MailRobot(scheduler, {.port = 0, .hull = hull}) {}

  hal::MailNetwork* operator->() const { return &robot.get<hal::MailNetwork>(); }
  void join(const Address& other) const { (*this)->connect(other.host(), other.port()); }
  /// As "HULL:TEXT".
  std::string receive() const {
    const hal::Mail mail = robot.mailbox().receive();
    return std::to_string(mail.hull) + ':' + mail.text;
  }

  OperatorLog operator_log;
  hal::Robot robot;
  Address address;
};

std::string port_of(const Address& address) { return std::to_string(address.port()); }

PLAIN_TEST(Mail, JoinsATrikRobotAndCallsTheOthersThatItNames) {
  Scheduler scheduler({.processors = 1});
  const Listener leaders(Address::loopback());
  const Listener others(Address::loopback());
  const MailRobot robot(scheduler, 7);
  const std::string greeting = "register:" + port_of(robot.address) + ":7";
  robot.join(leaders.address());

  Peer leader(leaders.accept());
  EXPECT_EQ(leader.hear(), greeting);
  EXPECT_FALSE(robot->connected());
  leader.say({"connection:127.0.0.1:" + port_of(others.address()) + ":3", "self:1", "data:a:b"});
  EXPECT_EQ(robot.receive(), "1:a:b");
  EXPECT_TRUE(robot->connected());
  EXPECT_EQ(robot->joined_host(), "127.0.0.1");

  robot->send({3, "for three"});
  robot->send({-1, "for all"});
  EXPECT_EQ(leader.hear(), "data:for all");
  Peer other(others.accept());
  EXPECT_EQ(other.hear(), greeting);
  EXPECT_EQ(other.ask("self:3"), "data:for three");
  EXPECT_EQ(other.hear(), "data:for all");

  robot->set_hull(8);
  EXPECT_EQ(leader.hear(), "connection:127.0.0.1:" + port_of(robot.address) + ":8");
}

PLAIN_TEST(Mail, IntroducesTrikRobotsThatJoinItToEachOther) {
  Scheduler scheduler({.processors = 1});
  const Listener firsts(Address::loopback());
  const Listener seconds({"127.0.0.2", 0});
  const MailRobot robot(scheduler, 1);
  Peer first(robot.address);
  first.say({"data:early", "register:x:y"});
  EXPECT_EQ(robot.receive(), "-1:early");
  EXPECT_EQ(first.ask("register:" + port_of(firsts.address()) + ":2"), "self:1");

  Peer second(robot.address, "127.0.0.2");
  second.say_byte_by_byte({"register:" + port_of(seconds.address()) + ":3"});
  EXPECT_EQ(second.hear(), "connection:" + firsts.address().to_string() + ":2");
  EXPECT_EQ(second.hear(), "self:1");
  EXPECT_EQ(first.hear(), "connection:" + seconds.address().to_string() + ":3");

  second.say({"connection:" + seconds.address().to_string() + ":4", "data:renumbered"});
  EXPECT_EQ(robot.receive(), "4:renumbered");
  first.say({"connection:" + seconds.address().to_string() + ":3", "data:out of date"});
  EXPECT_EQ(robot.receive(), "2:out of date");
  robot->send({4, "still four"});
  EXPECT_EQ(second.hear(), "data:still four");
}

PLAIN_TEST(Mail, ABurstArrivesWholeAndInOrderThoughBothSidesDial) {
  const int count = scaled(20'000);
  for (const std::size_t processors : {1U, 4U}) {
    Scheduler scheduler({.processors = processors});
    const MailRobot one(scheduler, 1);
    const MailRobot two(scheduler, 2);
    one.join(two.address);
    two.join(one.address);
    eventually([&] { return one->connected() && two->connected(); });
    for (int i = 0; i < count; ++i) {
      one->send({2, std::to_string(i)});
      two->send({-1, std::to_string(i)});
    }
    for (int i = 0; i < count; ++i) {
      ASSERT_EQ(two.receive(), "1:" + std::to_string(i));
      ASSERT_EQ(one.receive(), "2:" + std::to_string(i));
    }
  }
}

PLAIN_TEST(Mail, LargeMessagesAreKeptUpToAWeightAndNoFurther) {
  hal::Mailbox mailbox;
  auto arrivals = mailbox.arrivals().subscribe();
  const std::string text(hal::Mailbox::kCapacity / 4 - sizeof(hal::Mail), 'x');
  for (int hull = 0; hull < 6; ++hull) EXPECT_EQ(mailbox.deliver({hull, text}), hull < 4);
  EXPECT_EQ(arrivals.receive().hull, 2);
  EXPECT_EQ(mailbox.receive().hull, 0);
  EXPECT_TRUE(mailbox.deliver({6, text}));
  mailbox.restore();
  EXPECT_TRUE(mailbox.deliver({7, text}));
}

PLAIN_TEST(Mail, TheLastMailOfARobotThatEndsAtOnceArrives) {
  Scheduler scheduler({.processors = 1});
  const MailRobot leader(scheduler, 1);
  const std::string large(hal::net::kMailLimit, 'x');
  {
    const MailRobot hasty(scheduler, 2);
    hasty.join(leader.address);
    hasty->send({1, large});
    hasty->send({1, "bye"});
    EXPECT_TRUE(throws<std::length_error>([&] { hasty->send({1, large + 'x'}); }));
  }
  EXPECT_TRUE(leader.receive() == "2:" + large);
  EXPECT_EQ(leader.receive(), "2:bye");
}

PLAIN_TEST(Mail, RejoinsARobotThatHasRestarted) {
  Scheduler scheduler({.processors = 1});
  const Listener leaders(Address::loopback());
  const MailRobot robot(scheduler, 2);
  auto changes = robot->connections().subscribe();
  robot.join(leaders.address());
  for (const std::string life : {"first", "second", "third"}) {
    robot->send({1, life});
    Peer leader(leaders.accept());
    EXPECT_CONTAINS(leader.hear(), "register:");
    EXPECT_EQ(leader.ask("self:1"), "data:" + life);
    EXPECT_TRUE(changes.receive());
    leader.socket.close();
    EXPECT_FALSE(changes.receive());
  }
}

PLAIN_TEST(Mail, RobotsThatAllJoinOneLeaderReachEachOther) {
  Scheduler scheduler({.processors = 2});
  const MailRobot leader(scheduler, 1);
  const MailRobot second(scheduler, {.port = 0, .hull = 2}, {.listen = "127.0.0.2"});
  const MailRobot third(scheduler, {.port = 0, .hull = 3}, {.listen = "127.0.0.3"});
  for (const MailRobot* const robot : {&leader, &second, &third}) {
    robot->join(leader.address);
    eventually([&] { return robot == &leader || (*robot)->connected(); });
  }
  third->send({-1, "hello"});
  EXPECT_EQ(leader.receive(), "3:hello");
  EXPECT_EQ(second.receive(), "3:hello");
  second->send({3, "hi"});
  EXPECT_EQ(third.receive(), "2:hi");
  EXPECT_EQ(third->own_host(), "127.0.0.3");
}

PLAIN_TEST(Mail, CallsNoAddressThatIsNotAllowed) {
  Scheduler scheduler({.processors = 1});
  const Listener bystander({"127.0.0.9", 0});
  MailRobot robot(scheduler, {.port = 0}, {.allow = {"127.0.0.1"}});
  Peer peer(robot.address);
  peer.say({"connection:" + bystander.address().to_string() + ":9"});
  peer.catch_up();
  robot->set_hull(5);  // which it would tell that robot
  robot.operator_log.await("that address is not allowed");
  EXPECT_FALSE(try_select(on(bystander.accepting(), [] {})));
}

// The policy by itself, which opens no socket.
PLAIN_TEST(Mail, OtherMachinesAndNamesNeedPermission) {
  const auto pretend = [](std::string_view /*host*/, std::uint16_t port) {
    return std::vector{Address("127.0.0.7", port)};
  };
  const hal::net::ConnectPolicy local{false, pretend};
  const hal::net::ConnectPolicy open{true, pretend};
  const auto refuses = [](const hal::net::ConnectPolicy& policy, const char* host) {
    return throws<hal::net::NotAllowed>([&] { policy.check(policy.resolve(host, 1)); });
  };
  for (const char* const host :
       {"localhost", "127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"}) {
    EXPECT_FALSE(refuses(local, host)) << host;
  }
  for (const char* const host :
       {"robot", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "0.0.0.0"}) {
    EXPECT_TRUE(refuses(local, host)) << host;
    EXPECT_FALSE(refuses(open, host)) << host;
  }
  EXPECT_EQ(open.resolve("robot", 1).host(), "127.0.0.7");
}

PLAIN_TEST(Mail, TakesOneOfTheNextPortsIfItsOwnIsInUseAndThatIsAllowed) {
  Scheduler scheduler({.processors = 1});
  // No other test uses this address, but one that listens everywhere may hold a port of it.
  const hal::NetworkOptions connect_for_mail{.listen = "127.0.0.88"};
  std::deque<MailRobot> robots;
  const Listener taken({connect_for_mail.listen, 0});
  const std::uint16_t port = taken.address().port();
  const auto start = [&](bool or_next_port) {
    return robots.emplace_back(scheduler, hal::MailOptions{port, or_next_port}, connect_for_mail)
        .address.port();
  };
  EXPECT_TRUE(throws<std::system_error>([&] { return start(false); }));
  while (!throws<std::system_error>([&] { return start(true); })) {
    ASSERT_GT(robots.back().address.port(), port);
    ASSERT_LE(robots.back().address.port(), port + 4);
    EXPECT_FALSE(robots.back()->has_usual_port());
  }
  EXPECT_GT(robots.size(), 1U);
  EXPECT_TRUE(MailRobot(scheduler, 1)->has_usual_port());
}

PLAIN_TEST(Mail, RemembersItsHullAndItsLeader) {
  Scheduler scheduler({.processors = 1});
  const Folder folder;
  const Listener leaders(Address::loopback());
  const hal::MailOptions remembering{.port = 0, .memory_file = folder / "memory"};
  {
    const MailRobot robot(scheduler, remembering);
    robot->set_hull(12);
    robot.join(leaders.address());
    const Socket first_call = leaders.accept();
  }
  const MailRobot robot(scheduler, remembering);
  EXPECT_EQ(robot.robot.mailbox().hull(), 12);
  const std::string greeting = "register:" + port_of(robot.address) + ":12";
  while (Peer(leaders.accept()).hear() != greeting) continue;
}

PLAIN_TEST(PeerTable, MailWaitsFiveSecondsForAConnectionAndNoLonger) {
  Scheduler scheduler({.virtual_time = true});
  const auto converse = [&] {
    using Kind = hal::net::Introduction::Kind;
    Frames warnings;
    hal::net::PeerTable table({.connect = [](const Address&) {},
                               .warn = [&](const std::string& line) { warnings.push_back(line); }});
    auto [near, far] = Socket::pair();
    hal::net::ConnectionBudgets budgets;
    hal::net::FramedConnection connection(scheduler, budgets, std::move(near), 99, 1h);
    Peer peer(std::move(far));
    const hal::net::Introduction leader{Kind::callee, Address::loopback(1),
                                        1};  // it is never dialled

    table.expect_join("leader");
    table.post({1, "held"});
    table.post({2, "for nobody"});
    sleep_for(4s);
    table.on_introduction(leader, connection);
    table.resolve_join("leader");
    EXPECT_EQ(peer.hear(), "data:held");

    table.remove_connection(connection);
    table.post({1, "stale"});
    sleep_for(2s);
    table.post({1, "fresh"});
    sleep_for(4s);
    EXPECT_TRUE(table.keep_connecting(leader.address));
    table.on_introduction(leader, connection);
    EXPECT_EQ(peer.hear(), "data:fresh");
    EXPECT_FALSE(table.keep_connecting(leader.address));
    EXPECT_EQ(warnings, (Frames{"mail for robot 2 was dropped: no such robot is known",
                                "mail for robot 1 was dropped: 127.0.0.1:1 cannot be reached"}));
  };
  scheduler.spawn(converse).join();
}

PLAIN_TEST(MailProtocol, DamagedIntroductionsAreRefusedOrMeanOneThing) {
  const Frames sound{"register:8889:2", "self:-1", "connection:127.0.0.2:8890:3",
                     "connection:::1:65535:4"};
  const Address sender = Address::loopback(5);
  std::mt19937 random(8889);
  int accepted = 0;
  const int rounds = scaled(20'000);
  for (int round = 0; round < rounds; ++round) {
    const std::string frame = mutated(sound[random() % sound.size()], random);
    const auto robot = hal::net::parse_introduction(frame, sender);
    if (!robot) continue;
    ++accepted;
    const auto again = hal::net::parse_introduction(to_frame(*robot), sender);
    ASSERT_TRUE(again && again->address == robot->address && again->hull == robot->hull) << frame;
    ASSERT_NE(robot->address.port(), 0);
  }
  EXPECT_GT(accepted, rounds / 50);
  EXPECT_LT(accepted, rounds / 2);
}

}  // namespace
}  // namespace sinew::test
