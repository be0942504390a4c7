// Options before binding, listening to both IP versions, and handing sockets over.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

int option_of(int number, int level, int name) {
  int value = -1;
  socklen_t size = sizeof value;
  getsockopt(number, level, name, &value, &size);
  return value;
}

TASK_TEST(BindOptions, ReusePortSpreadsConnectionsOverListeners) {
  const Listener first(Address::loopback(), {.reuse_port = true});
  const Listener second(first.address(), {.reuse_port = true});
  EXPECT_EQ(code_of([&] { Listener(first.address()); }), EADDRINUSE);
  for (int served = 0; served != 3;) {
    const Socket client = Socket::connect(first.address());
    served |=
        select(on(first.accepting(), [] { return 1; }), on(second.accepting(), [] { return 2; }));
  }

  const DatagramSocket datagrams(Address::loopback(), {.reuse_port = true});
  EXPECT_EQ(code_of([&] { DatagramSocket(datagrams.local_address(), {.reuse_port = true}); }), 0);
  const Socket client = Socket::connect(first.address(), Address::loopback(),
                                        {.others = {{SOL_SOCKET, SO_KEEPALIVE}}});
  EXPECT_EQ(option_of(client.number(), SOL_SOCKET, SO_KEEPALIVE), 1);
}

TASK_TEST(BindOptions, AnyAddressTakesBothVersionsUnlessAskedNotTo) {
  // SO_BINDTOIFINDEX keeps these listeners to the loopback interface.
  BindOptions local{.others = {{.level = SOL_SOCKET, .name = 62, .value = 1}}};
  if (code_of([&] { Listener(Address("::1", 0), local); }) != 0) {
    GTEST_SKIP() << "this needs an IPv6 loopback and Linux 5.7";
  }
  const Listener both(Address::any(), local);
  for (const char* host : {"127.0.0.1", "::1"}) {
    const Socket client = Socket::connect(Address(host, both.address().port()));
    EXPECT_EQ(both.accept().peer_address().unmapped(), client.local_address());
  }
  local.ipv6_only = true;
  EXPECT_EQ(option_of(Listener(Address::any(), local).number(), IPPROTO_IPV6, IPV6_V6ONLY), 1);
}

TASK_TEST(Adopt, MakesAForeignListenerAndItsConnectionsBehaveLikeOurs) {
  const int number = socket(AF_INET, SOCK_STREAM, 0);
  ASSERT_EQ(bind(number, Address::loopback().data(), Address::loopback().size()), 0);
  ASSERT_EQ(listen(number, 8), 0);
  const Listener listener = Listener::adopt(number);
  EXPECT_EQ(fcntl(number, F_GETFD), FD_CLOEXEC);
  EXPECT_FALSE(with_timeout(1ms, [&] { listener.accept(); }));

  const Socket client = Socket::adopt(Socket::connect(listener.address()).release());
  const Socket accepted = listener.accept();
  EXPECT_EQ(option_of(accepted.number(), IPPROTO_TCP, TCP_NODELAY), 1);
  client.write("hello");
  EXPECT_EQ(some_from(accepted), "hello");

  const auto datagrams = DatagramSocket::adopt(DatagramSocket(Address::loopback()).release());
  datagrams.send_to("hi", datagrams.local_address());
  EXPECT_EQ(some_from(datagrams), "hi");
}

TASK_TEST(Adopt, RefusesAndClosesTheWrongKind) {
  const Pipe pipe;
  EXPECT_EQ(code_of([&] { Socket::adopt(pipe.writer.release()); }), ENOTSOCK);
  EXPECT_EQ(all_from(pipe.reader), "");
  EXPECT_CONTAINS(error_of([] { Listener::adopt(Socket::pair().first.release()); }),
                  "which is not listening");
  EXPECT_CONTAINS(error_of([] { Socket::adopt(Listener(Address::loopback()).release()); }),
                  "which is listening");
  EXPECT_EQ(code_of([] { DatagramSocket::adopt(Socket::pair().first.release()); }), EPROTOTYPE);
  EXPECT_EQ(error_of([] { Listener::adopt(-1); }),
            "cannot adopt descriptor -1: Bad file descriptor");
}

TASK_TEST(Adopt, AUnixListenerThatIsHandedOverKeepsItsFileAndItsQueue) {
  const Folder folder;
  std::optional<Listener> old(Address::local(folder / "socket"));
  const Socket early = Socket::connect(old->address());
  const Listener successor = Listener::adopt(old->release());
  old.reset();
  const Socket late = Socket::connect(successor.address());
  early.write("early");
  EXPECT_EQ(some_from(successor.accept()), "early");
}

}  // namespace
}  // namespace sinew::test
