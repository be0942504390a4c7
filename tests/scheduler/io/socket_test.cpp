#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

bool has_ipv6() {
  return code_of([] { Listener(Address("::1", 0)); }) == 0;
}

void exchange_through(const Address& address) {
  const Listener listener(address);
  const Task<Address> server = spawn([&] {
    const Socket socket = listener.accept();
    socket.write(all_from(socket) + "!");
    return socket.peer_address();
  });
  const Socket client = Socket::connect(listener.address());
  EXPECT_EQ(client.peer_address(), listener.address());
  client.write("hello");
  client.shutdown_write();
  EXPECT_EQ(all_from(client), "hello!");
  EXPECT_EQ(server.join(), client.local_address());
}

TASK_TEST(Socket, TalksOverIpv4AndUnixSockets) {
  exchange_through(Address::loopback());
  exchange_through(Address::local("@sinew-" + std::to_string(getpid())));
  const Folder folder;
  for (int again = 0; again < 2; ++again) exchange_through(Address::local(folder / "socket"));
  EXPECT_EQ(entries_in(folder / ""), 0);
}

TASK_TEST(Socket, TalksOverIpv6) {
  if (!has_ipv6()) GTEST_SKIP() << "this machine has no IPv6 loopback";
  exchange_through(Address("::1", 0));
}

VIRTUAL_TEST(Socket, FindsAnEndThatCameWithTheLastBytes) {
  for (const bool was_waiting : {true, false}) {
    const auto ends = tcp_pair();
    if (was_waiting) with_timeout(1s, [&] { some_from(ends.first); });
    ends.second.write("last");
    ends.second.close();
    settle();
    EXPECT_EQ(all_from(ends.first), "last");
  }
}

VIRTUAL_TEST(Socket, ReadsOnPastUrgentData) {
  const auto ends = tcp_pair();
  go([&] {
    EXPECT_EQ(send(ends.second.number(), "ab!", 3, MSG_OOB), 3);
    ends.second.write("cd");
  });
  BufferedReader reader(ends.first);
  EXPECT_EQ(reader.read_exactly(4), "abcd");
}

PLAIN_TEST(Socket, ASelectSeesBytesThatNoEventHasAnnouncedYet) {
  const auto ends = tcp_pair();
  ends.second.write("a");
  EXPECT_EQ(some_from(ends.first), "a");
  ends.second.write("b");
  std::array<char, 1> byte{};
  spin_until([&] { return try_select(on(ends.first.reading(byte), kNothing)); });
  EXPECT_EQ(byte[0], 'b');
}

TASK_TEST(Socket, ErrorsNameTheAddressAndTheCause) {
  const Listener taken(Address::loopback());
  const std::string address = taken.address().to_string();
  EXPECT_EQ(error_of([&] { Listener(taken.address()); }),
            "cannot bind to " + address + ": Address already in use");
  // The client's port is bound, so nobody else can have it, but is not listening.
  const Socket client = Socket::connect(taken.address());
  const Address deaf = client.local_address();
  EXPECT_EQ(error_of([&] { Socket::connect(deaf); }),
            "cannot connect to " + deaf.to_string() + ": Connection refused");
  EXPECT_CONTAINS(error_of([&] { Socket::connect("127.0.0.1", deaf.port()); }), "refused");
  EXPECT_CONTAINS(error_of([] { Socket::connect(Address::local("/no/such")); }),
                  "/no/such: No such");
}

VIRTUAL_TEST(Socket, ConnectingByNameLetsAChildsErrorPass) {
  const Listener listener(Address::loopback());
  Scope scope;
  scope.go([] { throw std::system_error(ENOSPC, std::generic_category(), "the log"); });
  EXPECT_CONTAINS(error_of([&] {
                    for (int i = 0; i < 100; ++i)
                      Socket::connect("127.0.0.1", listener.address().port());
                  }),
                  "the log");
  EXPECT_THROW(scope.join(), std::system_error);
}

SEEDED_TEST(Listener, OneThatLosesWhileOutOfDescriptorsLeavesTheConnectionToAnother) {
  if (kAsan) GTEST_SKIP() << "UBSan needs a descriptor for its own checks";
  const Listener listener(Address::loopback());
  Semaphore quit;
  Scope scope;
  scope.go([&] { select(on(listener.accepting(), kNothing), on(quit.acquiring(), kNothing)); });
  settle();
  const Task<Socket> second = spawn([&] { return listener.accept(); });
  settle();
  const Socket client = Socket::connect(listener.address());
  {
    const DescriptorLimit none(0);
    yield();
    quit.release();
    settle();
  }
  EXPECT_TRUE(with_timeout(1s, [&] { wait(second.ending()); }));
  second.cancel();
}

VIRTUAL_TEST(Socket, ConnectingToAFullBacklogWaitsAndCanTimeOut) {
  const Listener listener(Address::local("@sinew-full-" + std::to_string(getpid())), 0);
  const Socket first = Socket::connect(listener.address());
  const std::ptrdiff_t before = entries_in("/proc/self/fd");
  const auto connect = [&] { return Socket::connect(listener.address()); };
  EXPECT_FALSE(with_timeout(1s, connect));
  EXPECT_LE(entries_in("/proc/self/fd"), before + 3) << "more than the reactor's are left";
  go([&] { sleep_for(1s), listener.accept(); });
  EXPECT_TRUE(with_timeout(2s, connect));
}

TASK_TEST(Listener, SharesConnectionsAmongAcceptorsUntilItIsClosed) {
  const Listener listener(Address::loopback());
  std::atomic<int> accepted{0};
  Scope scope;
  scope.go(in_tasks_and_threads, 8, [&](int) {
    EXPECT_EQ(code_of([&] {
                while (true) {
                  const Socket socket = listener.accept();
                  ++accepted;
                  socket.write("hi");
                }
              }),
              EBADF);
  });
  in_tasks(100, [&](int) { EXPECT_EQ(all_from(Socket::connect(listener.address())), "hi"); });
  listener.close();
  EXPECT_EQ(accepted, 100);
}

VIRTUAL_TEST(Listener, OutOfDescriptorsWaitsWithoutSpinning) {
  if (kAsan) GTEST_SKIP() << "UBSan needs a descriptor for its own checks";
  const Listener listener(Address::loopback());
  with_timeout(1s, [&] { listener.accept(); });
  const Socket client = Socket::connect(listener.address());
  client.write("queued");
  Task<Socket> quitter;
  Task<Socket> acceptor;
  {
    const DescriptorLimit none(0);
    quitter = spawn([&] { return listener.accept(); });
    acceptor = spawn([&] { return listener.accept(); });
    sleep_for(1min);  // would never end if they spun without waiting
    quitter.cancel();
    settle();
    EXPECT_FALSE(acceptor.done());
  }
  EXPECT_EQ(some_from(std::move(acceptor).join()), "queued");
}

TASK_TEST(Datagram, KeepsBoundariesAndSaysWhoSentAndWhatWasCut) {
  const Folder folder;
  std::vector<std::pair<Address, Address>> places{
      {Address::loopback(), Address::loopback()},
      {Address::local(folder / "a"), Address::local(folder / "b")}};
  if (has_ipv6()) places.emplace_back(Address("::1", 0), Address("::1", 0));
  for (const auto& place : places) {
    const DatagramSocket near(place.first);
    const DatagramSocket far(place.second);
    Scope scope;
    scope.go([&] {
      far.send_to("", near.local_address());
      far.connect(near.local_address());
      far.write("abcdef");
    });
    std::array<char, 4> buffer{};
    const Datagram empty = near.receive_from(buffer);
    EXPECT_EQ(empty.size, 0U);
    EXPECT_FALSE(empty.truncated);
    const Datagram cut = near.receive_from(buffer);
    EXPECT_EQ(std::string_view(buffer.data(), cut.size), "abcd");
    EXPECT_TRUE(cut.truncated);
    EXPECT_EQ(cut.from, far.local_address());
  }
}

VIRTUAL_TEST(Datagram, ASenderWaitsForRoomInAUnixSocketsQueue) {
  const Folder folder;
  const DatagramSocket near(Address::local(folder / "near"));
  const DatagramSocket far(Address::local(folder / "far"));
  Scope scope;
  scope.go([&] {
    for (int i = 0; i < 2000; ++i) far.send_to(std::to_string(i), near.local_address());
  });
  settle();
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(some_from(near), std::to_string(i));
}

PLAIN_TEST(Address, ReadsAndWritesEachForm) {
  EXPECT_EQ(Address("10.0.0.7", 80).to_string(), "10.0.0.7:80");
  EXPECT_EQ(Address("0:0::1", 65535).to_string(), "[::1]:65535");
  EXPECT_EQ(Address("127.0.0.1", 5), Address::loopback(5));
  EXPECT_EQ(Address::local("/run/ä").to_string(), "/run/ä");
  EXPECT_EQ(Address::local("@hidden").host(), "@hidden");
  EXPECT_EQ(Address::local(std::string(107, 'x')).host().size(), 107U);
  EXPECT_EQ(Address().family(), AF_UNSPEC);
  EXPECT_EQ(Address().to_string(), "");
  EXPECT_CONTAINS(error_of([] { Address("localhost", 1); }), "\"localhost\" is not an IPv4");
  EXPECT_TRUE(throws<std::invalid_argument>([] { Address({"::1\0x", 5}, 1); }));
  EXPECT_TRUE(throws<std::invalid_argument>([] { Address::local(std::string(108, 'x')); }));
}

// These names are answered from /etc/hosts or refused outright, so no server is asked.
TASK_TEST(LookUp, FindsLocalhostFromTasksAndThreads) {
  const Listener listener(Address::loopback());
  const std::uint16_t port = listener.address().port();
  in_tasks_and_threads(4, [&](int) {
    EXPECT_EQ(std::ranges::count(look_up("localhost", port), listener.address()), 1);
    EXPECT_EQ(Socket::connect("localhost", port).peer_address(), listener.address());
  });
  EXPECT_EQ(wait(looking_up("::1", 2)), std::vector{Address("::1", 2)});
  EXPECT_EQ(code_of([] { look_up({"a\0b", 3}, 1); }), EAI_NONAME);
  EXPECT_CONTAINS(error_of([] { look_up({"a\0b", 3}, 1); }), "cannot look up");
}

PLAIN_TEST(LookUp, CanTimeOutWhileTheResolverIsBusy) {
  run({.processors = 1, .max_helpers = 1}, [] {
    Promise<> released;
    Scope scope;
    scope.go([&] { blocking([&] { released.get(); }); });
    yield();
    EXPECT_FALSE(with_timeout(1ms, [] { return look_up("localhost", 1); }));
    released.set_value();
  });
}

TASK_TEST(Socket, ConnectsFromTheAddressThatItIsGiven) {
  const Listener listener(Address::loopback());
  const Socket client = Socket::connect(listener.address(), Address("127.0.0.2", 0));
  EXPECT_EQ(listener.accept().peer_address().host(), "127.0.0.2");
}

}  // namespace
}  // namespace sinew::test
