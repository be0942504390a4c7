#include <sinew/server.hpp>

#include "io_helpers.hpp"

namespace sinew::test {
namespace {

/// Each request is a digit, the seconds that it takes. The answer says whether the server drains.
void serve_digits(Connection& connection) {
  const auto read = [&] { return some_from(connection.socket); };
  for (std::string request; !(request = connection.idle(1min, read).value_or("")).empty();) {
    sleep_for(std::chrono::seconds(std::stoi(request)));
    connection.socket.write(connection.is_draining() ? "last" : "ok");
  }
}

/// Unlike TCP, it has delivered its events by the time that virtual time looks.
Listener local_listener() {
  return Listener(Address::local("@sinew-server-" + std::to_string(getpid())));
}

Socket send_request(const Server& server, std::string_view request) {
  Socket client = Socket::connect(server.listener().address());
  client.write(request);
  settle();
  return client;
}

VIRTUAL_TEST(Server, DrainingEndsIdleConnectionsAtOnceAndLetsRequestsFinish) {
  Server server(local_listener(), serve_digits);
  const Socket idle = send_request(server, "0");
  const Socket busy = send_request(server, "3");
  EXPECT_EQ(server.connections(), 2U);
  const TimePoint start = now();
  const Task<std::size_t> draining = spawn([&] { return server.drain(10s); });
  EXPECT_EQ(all_from(idle), "ok");
  EXPECT_LT(now() - start, 1ms);
  EXPECT_EQ(code_of([&] { send_request(server, "0"); }), ECONNREFUSED);
  EXPECT_EQ(all_from(busy), "last");
  EXPECT_EQ(draining.join(), 0U);
  EXPECT_LT(now() - start, 3s);
}

VIRTUAL_TEST(Server, DrainingCancelsWhatIsLeftAtTheDeadline) {
  Server server(local_listener(), serve_digits);
  const Socket quick = send_request(server, "1");
  const Socket slow = send_request(server, "9");
  const TimePoint start = now();
  EXPECT_EQ(server.drain(5s), 1U);
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(now() - start), 5s);
  EXPECT_EQ(server.connections(), 0U);
  EXPECT_EQ(all_from(quick), "last");
  EXPECT_EQ(all_from(slow), "");
  EXPECT_EQ(server.drain(0s), 0U);
}

VIRTUAL_TEST(Server, AnIdleWaitHasItsOwnLimitAndTheDestructorCancels) {
  Socket busy;
  {
    const Server server(local_listener(), serve_digits);
    EXPECT_EQ(all_from(send_request(server, "0")), "ok");
    EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(now()), TimePoint(1min));
    busy = send_request(server, "9");
  }
  EXPECT_EQ(all_from(busy), "");
}

VIRTUAL_TEST(Server, KeepsToItsLimitAndOutlivesAHandlersError) {
  int failures = 0;
  Server server(local_listener(), serve_digits,
                {.on_error = [&](const std::exception_ptr&) { ++failures; }, .limit = 1});
  const Socket first = send_request(server, "0");
  const Socket second = send_request(server, "0");
  EXPECT_FALSE(with_timeout(5s, [&] { some_from(second); }));
  first.write("no digit");
  EXPECT_EQ(some_from(second), "ok");
  EXPECT_EQ(failures, 1);
}

TASK_TEST(Server, DrainingMissesNoConnectionThatIsEnteringItsIdleWait) {
  for (int round = 0; round < 20; ++round) {
    Semaphore started;
    Server server(Listener(Address::loopback()), [&](Connection& connection) {
      started.release();
      while (connection.idle(1h, yield)) {
        if (connection.is_draining()) connection.idle(1h, hang);
      }
    });
    const std::array clients{Socket::connect(server.listener().address()),
                             Socket::connect(server.listener().address())};
    started.acquire();
    EXPECT_EQ(server.drain(1h), 0U);
  }
}

PLAIN_TEST(Server, HoldsTenThousandConnectionsOfWrk) {
  constexpr int kClients = 10'000;
  const DescriptorLimit limit(11'000);
  if (limit.get() < 11'000) GTEST_SKIP() << "the system allows too few descriptors";
  if (kAsan || kTsan) GTEST_SKIP() << "too many stacks for a sanitizer";
  if (!run_command({"sh", "-c", "command -v wrk"}).status.succeeded()) GTEST_SKIP() << "no wrk";

  // The first answer needs all 10,000 to be waiting at once, and wrk ends when it has had 30,000.
  const Folder folder;
  replace_file(folder / "count.lua",
               "n = 0 function response(status) n = n + 1 if status ~= 200 then os.exit(1) end "
               "if n == 30000 then os.exit(7) end end");
  run({}, [&] {
    WaitGroup missing(kClients);
    const auto answer = [&](Connection& connection) {
      for (bool is_first = true; !some_from(connection.socket).empty(); is_first = false) {
        if (is_first) missing.done();
        missing.wait();
        connection.socket.write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
      }
    };
    const Server server(Listener(Address::loopback()), answer,
                        {.on_error = [](const std::exception_ptr&) {}});
    const CommandResult wrk =
        run_command({"wrk", "-t1", "-c10000", "-d100s", "--timeout", "100s", "-s",
                     folder / "count.lua", "http://" + server.listener().address().to_string()});
    EXPECT_EQ(wrk.status.code, 7) << wrk.output;
  });
}

}  // namespace
}  // namespace sinew::test
