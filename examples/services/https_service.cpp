// An HTTPS and WebSocket service over Redis, on a loopback port. SIGTERM drains it.
// Usage: https_service CERTIFICATE.pem KEY.pem REDIS_SOCKET PORT TIMEOUT_MS GRACE_MS
//
//   GET /             says hello
//   PUT /values/NAME  stores the body, and the id of the request that did so
//   GET /values/NAME  gives it back
//   GET /jobs         waits for an item of Redis's list "jobs"
//   GET /chat         a WebSocket: each message goes to everyone who is connected
#include "common.hpp"
// After common.hpp, which says why.
#include <boost/beast/websocket.hpp>
#include <boost/beast/websocket/ssl.hpp>
#include <cstdio>
#include <sinew/connection_pool.hpp>
#include <sinew/main.hpp>
#include <sinew/server.hpp>
#include <sinew/sinew.hpp>

#include "../recipes/broadcast.hpp"
#include "redis.hpp"

namespace websocket = beast::websocket;
using namespace std::chrono_literals;

namespace {

/// For a request's body, and for a WebSocket message.
constexpr std::size_t kSizeLimit = 64 << 10;

const sinew::TaskLocal<std::string> request_id{sinew::kInherited};

struct Message {
  std::string bytes;
  bool is_text = false;
};
using Room = Broadcast<std::shared_ptr<const Message>>;

struct Service {
  /// For each step of a request: the handshake, reading it, making its answer, and writing that.
  sinew::Duration timeout;
  sinew::ConnectionPool<Redis> redis;
  ssl::context tls{ssl::context::tls_server};
  Room room{};
  std::atomic<std::uint64_t> requests{0};
};

Response reply(http::status status, std::string body = {}) { return {status, 11, std::move(body)}; }

Response route(Service& service, const Request& request) {
  const auto ask = [&](std::initializer_list<std::string_view> words) {
    return service.redis.acquire()->ask(words);
  };
  const std::string path(request.target());
  if (request.method() == http::verb::put && path.starts_with("/values/")) {
    sinew::Scope both;  // its tasks inherit the request's id and its deadline
    both.go([&] { ask({"SET", path, request.body()}); });
    both.go([&] { ask({"SET", "writer of " + path, *request_id}); });
    both.join();
    return reply(http::status::ok);
  }
  if (request.method() != http::verb::get) return reply(http::status::not_implemented);

  std::optional<std::string> page;
  if (path == "/") page = "hello\n";
  if (path == "/jobs") page = ask({"BLPOP", "jobs", "0"});
  if (path.starts_with("/values/")) page = ask({"GET", path});
  return page ? reply(http::status::ok, std::move(*page)) : reply(http::status::not_found);
}

Response answer(Service& service, const Request& request) {
  try {
    auto response = sinew::with_timeout(service.timeout, [&] { return route(service, request); });
    return response ? std::move(*response) : reply(http::status::gateway_timeout);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "request %s failed: %s\n", request_id->c_str(), error.what());
    return reply(http::status::bad_gateway);
  }
}

void chat(Service& service, sinew::Connection& connection, Tls& tls, const Request& request) {
  websocket::stream<Tls&, false> socket(tls);
  socket.read_message_max(kSizeLimit);
  const Room::Subscription member(service.room, 256);
  if (!sinew::with_timeout(service.timeout, [&] { socket.accept(request); })) return;

  sinew::Mutex turn;
  sinew::Scope writer;
  writer.go([&] {
    beast::error_code closed;  // the reader hears of that too
    for (const auto& message : member.inbox()) {
      const std::lock_guard lock(turn);
      socket.text(message->is_text);
      const auto write = [&] { socket.write(boost::asio::buffer(message->bytes), closed); };
      if (!sinew::with_timeout(service.timeout, write)) break;
    }
    throw std::runtime_error("a chat client has fallen behind");
  });

  beast::error_code error;
  for (const sinew::asio::DuplexLock lock(tls.next_layer(), turn);;) {
    Message message;
    auto room = boost::asio::dynamic_buffer(message.bytes);
    if (!connection.idle(10min, [&] { socket.read(room, error); }) || error) break;
    message.is_text = socket.got_text();
    service.room.publish(std::make_shared<const Message>(std::move(message)));
  }
  writer.cancel();
  writer.join();
  if (error) return;
  sinew::with_timeout(service.timeout, [&] { socket.close(websocket::going_away, error); });
}

/// Reads a request. Gives the status with which to refuse it, or `ok`.
http::status receive(Tls& tls, beast::flat_buffer& buffer, Request& request) {
  http::request_parser<http::string_body> parser;
  parser.body_limit(kSizeLimit);
  beast::error_code error;
  http::read_header(tls, buffer, parser, error);
  if (!error) http::read(tls, buffer, parser, error);
  if (error == http::error::header_limit) return http::status::request_header_fields_too_large;
  if (error == http::error::body_limit || error == http::error::buffer_overflow) {
    return http::status::payload_too_large;
  }
  if (error) return http::status::bad_request;
  request = parser.release();
  return http::status::ok;
}

void serve(Service& service, sinew::Connection& connection) {
  Tls tls(sinew::asio::Stream(std::move(connection.socket)), service.tls);
  beast::flat_buffer buffer(kSizeLimit);
  beast::error_code error;
  // Runs one step, and says whether it succeeded in time.
  const auto step = [&](auto call) { return sinew::with_timeout(service.timeout, call) && !error; };
  const auto read_ahead = [&] { buffer.commit(tls.read_some(buffer.prepare(1024), error)); };

  // NOLINTNEXTLINE(bugprone-unused-return-value): a copy of `error`
  if (!step([&] { tls.handshake(Tls::server, error); }) || !step(read_ahead)) return;
  do {
    *request_id = std::to_string(++service.requests);
    Request request;
    const auto read = [&] { return receive(tls, buffer, request); };
    const auto status =
        sinew::with_timeout(service.timeout, read).value_or(http::status::request_timeout);
    const bool is_whole = status == http::status::ok;
    if (websocket::is_upgrade(request) && request.target() == "/chat") {
      return chat(service, connection, tls, request);
    }
    Response response = is_whole ? answer(service, request) : reply(status);
    response.set("X-Request-Id", *request_id);
    response.version(request.version());
    response.keep_alive(is_whole && request.keep_alive() && !connection.is_draining());
    response.prepare_payload();
    if (!step([&] { http::write(tls, response, error); })) return;
    if (!response.keep_alive()) {
      step([&] { tls.shutdown(error), tls.next_layer().close_gracefully(); });
      return;
    }
  } while (buffer.size() > 0 || (connection.idle(1min, read_ahead) && !error));
}

}  // namespace

int taskmain(int argc, char** argv) {
  if (argc != 7) {
    throw std::invalid_argument(
        "usage: https_service CERTIFICATE.pem KEY.pem REDIS_SOCKET PORT TIMEOUT_MS GRACE_MS");
  }
  const std::chrono::milliseconds grace(number_from(argv[6]));
  Service service{
      .timeout = std::chrono::milliseconds(number_from(argv[5])),
      .redis = sinew::ConnectionPool<Redis>({
          .limit = 8,
          .connect = [address = sinew::Address::local(argv[3])] { return Redis(address); },
          .is_alive = &Redis::is_alive,
          .idle_timeout = 1min,
      })};
  service.tls.use_certificate_chain_file(argv[1]);
  service.tls.use_private_key_file(argv[2], ssl::context::pem);

  const sinew::SignalSet stop_signals{SIGTERM};
  sinew::Server server(sinew::Listener(sinew::Address::loopback(number_from(argv[4]))),
                       [&](sinew::Connection& connection) { serve(service, connection); });
  std::printf("listening on %s\n", server.listener().address().to_string().c_str());
  std::fflush(stdout);

  stop_signals.receive();
  const std::size_t cancelled = server.drain(grace);
  std::printf("drained, and cancelled %zu connections\n", cancelled);
  return 0;
}
