#include <sinew/asio.hpp>
// Boost's headers follow, as Boost 1.74's need the <utility> that sinew/asio.hpp includes.
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "scheduler/io/io_helpers.hpp"

namespace sinew::test {
namespace {

namespace beast = boost::beast;

TASK_TEST(Beast, AWebSocketOnAStreamOutlivesATimeoutAndClosesInOrder) {
  using WebSocket = beast::websocket::stream<asio::Stream, false>;
  auto ends = tcp_pair();
  WebSocket client(std::move(ends.first));
  WebSocket server(std::move(ends.second));
  const Task<> echo = spawn([&] {
    server.accept();
    beast::flat_buffer message;
    server.read(message);
    server.write(message.data());
    beast::error_code error;
    server.read(message, error);
    EXPECT_EQ(error, beast::websocket::error::closed);
  });

  client.handshake("localhost", "/");
  beast::flat_buffer answer;
  EXPECT_FALSE(with_timeout(1ms, [&] { client.read(answer); }));
  const std::string text = pattern(100'000);
  client.write(boost::asio::buffer(text));
  client.read(answer);
  EXPECT_TRUE(std::string_view(static_cast<char*>(answer.data().data()), answer.size()) == text);
  client.close(beast::websocket::normal);
  echo.join();
  EXPECT_FALSE(client.next_layer().socket().is_open() || server.next_layer().socket().is_open());
}

TASK_TEST(Beast, ItsAsynchronousCallsTakeUseTask) {
  using WebSocket = beast::websocket::stream<boost::asio::local::stream_protocol::socket, false>;
  WebSocket client(asio::executor());
  WebSocket server(asio::executor());
  boost::asio::local::connect_pair(client.next_layer(), server.next_layer());
  const PlainThread peer([&] {
    server.accept();
    server.write(boost::asio::buffer("hello", 5));
  });
  blocking([&] { client.handshake("localhost", "/"); });
  beast::flat_buffer message;
  EXPECT_EQ(client.async_read(message, asio::use_task), 5U);
  const auto token = asio::use_task.cancel_with([&] { client.next_layer().cancel(); });
  EXPECT_FALSE(with_timeout(1ms, [&] { client.async_read(message, token); }));
}

}  // namespace
}  // namespace sinew::test
