// The example proxy, as a program.
#include <csignal>

#include "io_helpers.hpp"

#ifdef TCP_PROXY

namespace sinew::test {
namespace {

class Proxy {
 public:
  explicit Proxy(const std::vector<std::string>& command)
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

TASK_TEST(TcpProxy, RelaysBothWaysAndPassesTheEndOn) {
  const Listener origin(Address::loopback());
  const Proxy proxy({TCP_PROXY, "0", "localhost", std::to_string(origin.address().port())});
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
