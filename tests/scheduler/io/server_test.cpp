// The two example servers, as programs.
#include <csignal>

#include "io_helpers.hpp"

#ifdef HTTP_SERVER

namespace sinew::test {
namespace {

class Server {
 public:
  explicit Server(const std::vector<std::string>& command)
      : process_(command, {.output = Stream::pipe, .error = Stream::pipe}) {
    BufferedReader reader(process_.output);
    const std::string line(reader.read_line().value_or(""));
    port = line.substr(line.rfind(':') + 1);
  }

  [[nodiscard]] Socket connect() const {
    return Socket::connect(Address::loopback(static_cast<std::uint16_t>(std::stoi(port))));
  }

  /// Everything that it answers to these requests.
  [[nodiscard]] std::string ask(std::string_view requests) const {
    const Socket socket = connect();
    socket.write(requests);
    socket.shutdown_write();
    return all_from(socket);
  }

  void expect_clean_stop() const {
    process_.send(SIGTERM);
    EXPECT_EQ(all_from(process_.error), "");
    EXPECT_EQ(process_.wait().signal, 0);
  }

  std::string port;

 private:
  Process process_;
};

PLAIN_TEST(HttpServer, AnswersRequestsInOrderAndRefusesBadOnes) {
  const Server server({HTTP_SERVER, "0"});
  const Socket silent = server.connect();
  const std::string both =
      server.ask("GET /sleep/1 HTTP/1.1\r\n\r\nGET /x HTTP/1.1\r\nA: b\r\n\r\n");
  EXPECT_TRUE(both.starts_with("HTTP/1.1 200 OK\r\n")) << both;
  EXPECT_CONTAINS(both, "\r\n\r\nhello\nHTTP/1.1 404");
  EXPECT_CONTAINS(server.ask("nonsense\n"), "400 Bad Request");
  run({}, [&] {
    in_tasks(20, [&](int) { EXPECT_CONTAINS(server.ask("GET /gather/20 HTTP/1.0\n\n"), "hello"); });
  });
  server.expect_clean_stop();
}

PLAIN_TEST(HttpServer, ServesTenThousandConnectionsOfWrk) {
  const DescriptorLimit limit(11'000);
  if (limit.get() < 11'000) GTEST_SKIP() << "the system allows too few descriptors";
  if (kAsan || kTsan) GTEST_SKIP() << "too many stacks for a sanitizer";
  if (!run_command({"sh", "-c", "command -v wrk"}).status.succeeded()) GTEST_SKIP() << "no wrk";

  // The first answer needs all 10,000 to be waiting at once, and wrk ends when it has had them.
  const Folder folder;
  replace_file(folder / "count.lua",
               "n = 0 function response(status) n = n + 1 if status ~= 200 then os.exit(1) end "
               "if n == 30000 then os.exit(7) end end");
  const Server server({HTTP_SERVER, "0"});
  const CommandResult wrk =
      run_command({"wrk", "-t1", "-c10000", "-d100s", "--timeout", "100s", "-s",
                   folder / "count.lua", "http://127.0.0.1:" + server.port + "/gather/10000"});
  EXPECT_EQ(wrk.status.code, 7) << wrk.output;
  server.expect_clean_stop();
}

TASK_TEST(TcpProxy, RelaysBothWaysAndPassesTheEndOn) {
  const Listener origin(Address::loopback());
  const Server proxy({TCP_PROXY, "0", "localhost", std::to_string(origin.address().port())});
  const std::string text = pattern(1 << 20);
  in_tasks(8, [&](int i) {
    if (i % 2 == 0) {
      EXPECT_TRUE(proxy.ask(text) == text + "!");
    } else {
      const Socket socket = origin.accept();
      socket.write(all_from(socket) + "!");
    }
  });
  proxy.expect_clean_stop();
}

}  // namespace
}  // namespace sinew::test

#endif
