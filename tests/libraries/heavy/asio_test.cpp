// An io_context for each worker, which talks to Redis. Asio keeps the handlers that are running in
// thread-local variables, and calls epoll_wait() again whenever that fails.
#include <utility>
// Boost 1.74 uses std::exchange without its header.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "libraries/harness.hpp"
#include "libraries/server.hpp"

namespace sinew::test {
namespace {

namespace asio = boost::asio;

class Asio final : public Library {
  struct Client {
    explicit Client(int port) {
      socket.connect({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
    }

    /// Gives the answer up to a '>', or the error.
    std::string ask(const std::string& command, std::chrono::milliseconds limit) {
      asio::write(socket, asio::buffer(command + "\r\n"));
      asio::steady_timer timer(loop, limit);
      timer.async_wait([&](boost::system::error_code /*error*/) { socket.cancel(); });
      std::string answer;
      asio::async_read_until(socket, asio::dynamic_buffer(answer), '>',
                             [&](boost::system::error_code error, std::size_t size) {
                               timer.cancel();
                               usleep(100);  // while other workers enter and leave their handlers
                               require(loop.get_executor().running_in_this_thread(),
                                       "lost its loop");
                               answer = error ? error.message() : answer.substr(0, size);
                             });
      loop.run();
      return answer;
    }

    asio::io_context loop;
    asio::ip::tcp::socket socket{loop};
  };

  std::string work(int worker) override {
    return Client(server_.port()).ask("ECHO " + token_of(worker), std::chrono::hours(1));
  }

  Wait prepare_wait(int /*worker*/, std::chrono::milliseconds limit) override {
    return [client = std::make_shared<Client>(server_.port()), limit] {
      return client->ask("BLPOP nothing 0", limit);
    };
  }

  std::string timeout_text() const override {
    return make_error_code(asio::error::operation_aborted).message();
  }
  bool obeys_cancellation() const override { return false; }

  Server server_{redis_command()};
};

LIBRARY_TESTS(Asio)

}  // namespace
}  // namespace sinew::test
